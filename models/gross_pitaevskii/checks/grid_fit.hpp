#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

/// Whether the grid holds the project's formulas, and the grid that would.
namespace orrery::gp {

using ByAxis = std::array<bool, 3>;

/// What a formula for ψ shows of the grid.
struct StateFit {
    std::vector<Violation> violations;
    bool has_tail = false;  ///< Of a jump, or of noise in data.
    ByAxis is_cut{};        ///< The formula is not periodic.
};

struct TermsFit {
    bool has_walls = false;  ///< V or G has jumps.
    ByAxis is_broken{};      ///< V or G is not periodic, or the frame rotates.
    ByAxis is_cut{};         ///< The pump is not periodic.
};

struct GridFit {
    explicit GridFit(const Setup& setup);

    StateFit initial;
    std::vector<TermsFit> stages;
    std::vector<Violation> violations;  ///< Of both.

    /// For each axis, how many times as many points the formulas ask for. Only a planned grid is asked.
    Box::Factors factors{1, 1, 1};
};

/// Of what `apply` makes of this state, (C, grid), in which white noise has the given share. On a planned grid it
/// raises `factors` as `GridFit` does.
StateFit fit_of_apply(const Setup& setup, const Stage& stage, const Array& psi, double noise, Box::Factors& factors);

/// The points for a project that leaves them out.
std::vector<std::size_t> plan_points(const Setting& keys, const Parameters& parameters);

/// The points with this many times as many along each axis, unless that is more than a planned grid may have.
std::optional<std::vector<std::size_t>> planned_finer(const Box& box, const Box::Factors& factors);

/// The edits that give the project this box.
Fix edits_for(const Setup& setup, const Box& box);

/// A violation of `Check::resolution`, whose fix is that many times as many points. A factor of 0 is unknown.
Violation too_few_points(const Setup& setup, const std::string& cause, const Box::Factors& factors, double size);

}  // namespace orrery::gp
