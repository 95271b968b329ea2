#include "models/gross_pitaevskii/results/integrals.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "models/gross_pitaevskii/stepping/local_step.hpp"

namespace orrery::gp {
namespace {

std::vector<double> scaled(std::span<const double> values, double factor) {
    std::vector<double> result(values.begin(), values.end());
    for (double& value : result) value *= factor;
    return result;
}

/// φ from the unnormalised transform: its phase counts from r = 0, not from the first grid point.
Vector momentum_amplitude(const Box& box, const Vector& transform) {
    Vector phi = Complex(std::sqrt(momentum_density_scale(box))) * transform;
    for (std::size_t axis = 0; axis < box.axes(); ++axis) phi = cis(-box.origin[axis] * box.wave_number(axis)) * phi;
    return phi;
}

}  // namespace

double momentum_density_scale(const Box& box) {
    return std::pow(box.volume_element(), 2) / std::pow(2 * std::numbers::pi, static_cast<double>(box.axes()));
}

std::vector<std::uint32_t> spectrum_places(const Box& box, const Grid& grid) {
    std::vector<std::uint32_t> places{0};
    for (std::size_t axis = 0; axis < box.axes(); ++axis) {
        const auto along = grid.place_of_mode(axis);
        std::vector<std::uint32_t> wider;
        for (std::size_t index = 0; index < box.points[axis]; ++index) {
            const auto offset = static_cast<std::uint32_t>(along[box.mode_of(axis, index)] * places.size());
            for (const std::uint32_t place : places) wider.push_back(offset + place);
        }
        places = std::move(wider);
    }
    return places;
}

IntegralReducer::IntegralReducer(const Setup& setup, const Stage& stage, Grid& grid)
    : setup_(setup),
      grid_(grid),
      rotation_(stage.rotation.value),
      copy_(grid.field(setup.components)),
      identity_(grid.compile(setup.psi())) {
    const Box& box = setup.box;
    const Vector psi = setup.psi();
    // Transforms are not normalised. Scaling them first keeps their squares within float32.
    const Vector mode = Complex(1 / std::sqrt(static_cast<double>(box.point_count()))) * psi;

    Vector over_space, over_k;
    for (const Observable& observable : setup.observables)
        (observable.over_k ? over_k : over_space).push_back(observable.integrand.value);

    in_space_.sum("norm", dots(psi, psi)).sum("V", dots(psi, stage.potential.value * psi));
    in_space_.sum("G", dots(psi, stage.nonlinearity.value * psi))
        .sum("interaction", {interaction_energy(stage.nonlinearity.value, psi)});
    in_space_.sum("observables", parts_of(over_space));
    in_space_.maximum("peak", dots(psi, psi));
    in_k_.sum("D", dots(mode, stage.dispersion.value * mode));
    in_k_.sum("observables", parts_of(at_state(over_k, momentum_amplitude(box, psi))));
    if (box.axes() > 1) {
        y_kx_.sum("", dots(box.position(1) * mode, box.wave_number(0) * mode));
        x_ky_.sum("", dots(box.position(0) * mode, box.wave_number(1) * mode));
    }
}

std::vector<Integrals> IntegralReducer::read(const Field& psi, std::size_t count, const Instant& instant,
                                             const std::function<void(const Field&)>& with_spectrum) {
    const Box& box = setup_.box;
    const Call call{instant.uniforms()};
    const bool planar = box.axes() > 1;

    // Each term of Lz = x ky − y kx is a sum where its two factors are diagonal.
    in_space_.run_later(grid_, {psi}, call);
    grid_.assign(copy_, identity_, {psi});
    grid_.forward(copy_, 0);
    if (planar) y_kx_.run_later(grid_, {copy_});
    for (std::size_t axis = 1; axis < box.axes(); ++axis) grid_.forward(copy_, axis);
    in_k_.run_later(grid_, {copy_}, call);
    if (with_spectrum) with_spectrum(copy_);
    if (planar) {
        grid_.inverse(copy_, 0);
        x_ky_.run_later(grid_, {copy_});
    }
    auto sums = grid_.collect();
    const auto space = in_space_.totals_from(std::move(sums[0])),
               k = in_k_.totals_from(std::move(sums[planar ? 2 : 1]));
    const auto y_kx = planar ? y_kx_.totals_from(std::move(sums[1])) : Reduction::Totals(),
               x_ky = planar ? x_ky_.totals_from(std::move(sums[3])) : Reduction::Totals();

    const double dv = box.volume_element(), nx = box.extent(0), omega = rotation_(call.uniforms);
    std::vector<Integrals> all_integrals(count);
    for (std::size_t m = 0; m < count; ++m) {
        Integrals& integrals = all_integrals[m];
        integrals.norm = scaled(space.all(m, "norm"), dv);
        integrals.energy_parts[2] = space(m, "interaction") * dv;
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const double lz =
                planar ? dv / nx * (x_ky.all(m, "")[c] - y_kx.all(m, "")[c] * static_cast<double>(box.point_count()))
                       : 0;
            const double kinetic = k.all(m, "D")[c] * dv, potential = space.all(m, "V")[c] * dv;
            integrals.angular_momentum.push_back(lz);
            integrals.hamiltonian.push_back(kinetic + potential + space.all(m, "G")[c] * dv - omega * lz);
            integrals.energy_parts[0] += kinetic;
            integrals.energy_parts[1] += potential;
            integrals.energy_parts[3] -= omega * lz;
        }
        for (const auto& parts :
             {scaled(space.all(m, "observables"), dv), scaled(k.all(m, "observables"), box.k_element())}) {
            for (std::size_t j = 0; j < parts.size(); j += 2)
                integrals.observables.emplace_back(parts[j], parts[j + 1]);
        }
        integrals.peak_density = scaled(space.all(m, "peak"), 1);
    }
    return all_integrals;
}

}  // namespace orrery::gp
