#pragma once

#include <array>

#include "models/pulse/materials/material.hpp"

namespace orrery::pulse {

/// A uniaxial χ(2) crystal. The element's x is the extraordinary wave, and its y the ordinary one.
struct Crystal {
    /// The polarisations of the two longer wavelengths. The third wave is extraordinary.
    enum class Interaction : std::uint8_t { ooe, oee, eee };

    /// Reads an element's keys, for a field with this many polarisation components.
    Crystal(const Setting& keys, std::size_t components);

    /// The wave that defines the element's reference index and group velocity.
    [[nodiscard]] const Material& reference() const { return waves[interaction == Interaction::eee ? 0 : 1]; }

    /// |Δk| of two waves and their sum frequency, minus the poling's wave number.
    [[nodiscard]] double mismatch(double first, double second) const;

    /// tan ρ of the extraordinary wave, towards +x.
    [[nodiscard]] double walk_off(double omega) const;

    Interaction interaction = Interaction::eee;
    std::array<Material, 2> waves;
    Material across_axis;  ///< The extraordinary wave at θ = 90°.
    double theta = 0, d = 0;
    std::optional<double> poling_period;
    std::optional<std::array<double, 2>> matched;  ///< The ω of `phase_match`.
};

std::vector<std::string> crystal_names();

}  // namespace orrery::pulse
