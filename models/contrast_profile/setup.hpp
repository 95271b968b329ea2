#pragma once

#include "models/series/outputs.hpp"

namespace orrery::contrast_profile {

/// The validated `[setup]` of a project.
struct Setup {
    explicit Setup(const Setting& keys);

    /// The frequency F of a round, unless `adaptive` is set.
    [[nodiscard]] std::size_t frequency_of(std::size_t round) const {
        return frequencies[frequencies.size() > 1 ? round : 0];
    }

    /// c, the distance at zero correlation.
    [[nodiscard]] double ceiling() const { return std::sqrt(2 * static_cast<double>(window)); }

    series::Series positive, negative;
    std::size_t window, exclusion, platos;
    std::vector<std::size_t> frequencies;  ///< One for all rounds, or one for each.
    std::size_t ranks = 0;                 ///< The largest frequency.
    std::size_t min_frequency = 0;
    double min_score;
    bool adaptive, keep_ranks;
    Place frequency_place;
};

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);

}  // namespace orrery::contrast_profile
