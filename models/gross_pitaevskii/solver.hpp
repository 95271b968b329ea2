#pragma once

#include <memory>

#include "compute/target.hpp"
#include "models/gross_pitaevskii/checks/grid_analysis.hpp"
#include "models/online.hpp"

namespace orrery::gp {

/// The live pictures, of the first trajectory: ψ with the shape (components, grid), and rows as in the dataset
/// `vortices`, with 0 for the row number.
constexpr const char *live_field = "live_field", *live_vortices = "live_vortices";

/// It refers to its arguments. `collapses` is that of the `Revision`.
std::unique_ptr<Solver> make_solver(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses,
                                    const Target& target, Sink& sink);

/// `points` are those that the project gives, or that were planned for it.
std::unique_ptr<OnlineSolver> make_online_solver(const Setting& keys, const Parameters& parameters,
                                                 const std::vector<std::size_t>& points, const OnlineContext& context);

}  // namespace orrery::gp
