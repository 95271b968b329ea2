#pragma once

#include "models/contrast_profile/negative_set.hpp"

namespace orrery::contrast_profile {

struct Plato {
    std::size_t start, frequency;
    double score;
    RankTables ranks;  ///< This window's rows of P and Q in its round.

    /// The Plato's own start, followed by those of its neighbours.
    [[nodiscard]] std::vector<std::uint32_t> occurrences() const;

    void visit(Archive& state) { state(start, frequency, score, ranks); }
};

/// Rounds without a Plato get placeholder values.
void publish_platos(const Setup& setup, const std::vector<Plato>& platos, const NegativeSet& side, Sink& sink);

/// Writes these rows of round 0 to the datasets of `keep_ranks`.
void write_ranks(const Setup& setup, Rows rows, const RankTables& tables, Sink& sink);
void commit_ranks(const Setup& setup, Sink& sink);

}  // namespace orrery::contrast_profile
