#pragma once

#include "models/contrast_profile/negative_side.hpp"

namespace orrery::contrast_profile {

struct Plato {
    std::size_t start, frequency;
    double score;
    Tables ranks;  ///< Its own, as they stood in its round.

    /// Itself, and its ranked neighbours.
    [[nodiscard]] std::vector<std::uint32_t> occurrences() const;
};

/// Rounds without a Plato are filled in.
void publish_platos(const Setup& setup, const std::vector<Plato>& platos, const NegativeSide& side, Sink& sink);

/// The datasets of `keep_ranks`, for these rows of round 0.
void write_ranks(const Setup& setup, Rows rows, const Tables& tables, Sink& sink);
void commit_ranks(const Setup& setup, Sink& sink);

}  // namespace orrery::contrast_profile
