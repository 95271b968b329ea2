#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

/// Checks that the grid resolves the project's formulas, and finds a grid that does.
namespace orrery::gp {

using ByAxis = std::array<bool, 3>;

/// How well the grid represents a formula for ψ.
struct StateAnalysis {
    std::vector<Violation> violations;
    bool has_tail = false;  ///< A slowly decaying spectrum, from a jump or from noise in data.
    ByAxis is_truncated{};  ///< The formula is not periodic.
};

struct TermsAnalysis {
    bool has_walls = false;  ///< V or G has jumps.
    ByAxis is_aperiodic{};   ///< V or G is not periodic, or the frame rotates.
    ByAxis is_truncated{};   ///< The pump is not periodic.
};

struct GridAnalysis {
    explicit GridAnalysis(const Setup& setup);

    StateAnalysis initial;
    std::vector<TermsAnalysis> stages;
    std::vector<Violation> violations;  ///< Of the initial state and of all stages.

    /// For each axis, the factor by which the formulas need more points. Computed only for a planned (automatic) grid.
    Box::Factors factors{1, 1, 1};
};

/// Analyses the result of a stage's `apply` on `psi`, (C, grid), in which `noise` is the fraction of the norm that is
/// white noise. On a planned grid it raises `factors` as `GridAnalysis` does.
StateAnalysis analyse_apply(const Setup& setup, const Stage& stage, const Array& psi, double noise,
                            Box::Factors& factors);

/// Chooses `points` for a project that omits the key.
std::vector<std::size_t> plan_points(const Setting& keys, const Parameters& parameters);

/// The box's points multiplied by the factors, unless that exceeds the limits of a planned grid.
std::optional<std::vector<std::size_t>> planned_finer(const Box& box, const Box::Factors& factors);

/// The edits that give the project this box.
Fix edits_for(const Setup& setup, const Box& box);

/// A violation of `Check::resolution`, whose fix multiplies the points by the factors. A factor of 0 means unknown.
Violation too_few_points(const Setup& setup, const std::string& cause, const Box::Factors& factors, double size);

}  // namespace orrery::gp
