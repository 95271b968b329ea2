#pragma once

#include "compute/grid/grid.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

struct Vortex {
    std::size_t component;
    double x, y;
    int charge;
};

/// The vortices of the grid's first trajectory, by component, then by the y and x of their cells.
std::vector<Vortex> find_vortices(const Setup& setup, const Target& target, Grid& grid, const Field& psi,
                                  std::span<const double> peak_densities, const Instant& instant);

/// Row, component, x, y and charge of each.
std::vector<double> table_of(const std::vector<Vortex>& vortices, std::size_t row);

}  // namespace orrery::gp
