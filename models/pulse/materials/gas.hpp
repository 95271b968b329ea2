#pragma once

#include "models/pulse/materials/material.hpp"
#include "models/pulse/physics/rotation.hpp"

namespace orrery::pulse {

/// An ideal gas, free or in a capillary. Members that are not functions of `progress()` are given at the relative
/// density η = 1: 1 bar and 273.15 K.
struct Gas {
    /// Number density at η = 1, in 1/m³.
    static constexpr double molecules = 1e5 / (boltzmann * 273.15);

    /// The HE₁₁ mode of a capillary, after Marcatili and Schmeltzer.
    struct Bore {
        double radius = 0, cladding_index = 0;
        bool is_lossy = true;

        [[nodiscard]] double area() const { return 1.4972 * radius * radius; }
        [[nodiscard]] double loss(double omega) const;
    };

    /// From the keys of a `gas` or a `capillary`.
    Gas(const Setting& keys, bool is_capillary);

    /// The gas of the material `air`: at 1 atm and 288.15 K.
    static Gas standard_air();

    /// n₂ including the rotational response, for a Gaussian pulse of this T₀.
    [[nodiscard]] double effective_n2(double t0) const;

    /// The gas as a material, at the density η.
    [[nodiscard]] Material at(double eta) const;

    Real density;        ///< η
    Dispersion empty;    ///< β − ω/c without the gas.
    Dispersion filling;  ///< The gas's contribution to β at η = 1.
    double n2 = 0, highest_pressure = 0;
    double excess_density = 0;  ///< The fraction by which the real gas is denser than an ideal one at that pressure.
    double potential = 0, ionising_share = 1;  ///< For the species that ionises, and its fraction of the gas.
    std::optional<Bore> bore;
    std::optional<Rotation> rotation;

private:
    Gas(const std::string& name, double temperature, std::pair<double, double> pressures);
};

std::vector<std::string> gas_names();

}  // namespace orrery::pulse
