#pragma once

#include <memory>

#include "compute/target.hpp"
#include "models/gross_pitaevskii/checks/grid_analysis.hpp"
#include "models/solver.hpp"

namespace orrery::gp {

/// The live pictures, of the first trajectory: ψ with the shape (components, grid), and rows as in the dataset
/// `vortices`, with 0 for the row number.
constexpr const char *live_field = "live_field", *live_vortices = "live_vortices";

/// It refers to its arguments. `collapses` is that of the `Revision`.
std::unique_ptr<Solver> make_solver(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses,
                                    const Target& target, Sink& sink);

}  // namespace orrery::gp
