#pragma once

#include <complex>

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// The integrals of one trajectory that go into a row.
struct Integrals {
    std::vector<double> norm, hamiltonian, angular_momentum, peak_density;  ///< For each component.
    std::array<double, 4> energy_parts{};
    std::vector<std::complex<double>> observables;
};

/// Computes the Integrals with a stage's terms, working on a copy of ψ.
class IntegralReducer {
public:
    IntegralReducer(const Setup& setup, const Stage& stage, Grid& grid);

    /// For the first `count` trajectories. `with_spectrum` is called with the unnormalised transform of ψ.
    std::vector<Integrals> read(const Field& psi, std::size_t count, const Instant& instant,
                                const std::function<void(const Field&)>& with_spectrum = {});

private:
    const Setup& setup_;
    Grid& grid_;
    HostFunction rotation_;
    Field copy_;
    Pointwise identity_;
    Reduction in_space_, in_k_, y_kx_, x_ky_;
};

/// |φ|² over the squared modulus of the unnormalised transform.
double momentum_density_scale(const Box& box);

/// For each point of the ascending k axes, where a transformed field holds it.
std::vector<std::uint32_t> spectrum_places(const Box& box, const Grid& grid);

}  // namespace orrery::gp
