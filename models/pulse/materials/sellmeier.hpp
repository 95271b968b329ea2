#pragma once

#include "models/pulse/materials/material.hpp"

namespace orrery::pulse {

/// constant + Σ B λ²/(λ² − C) − infrared λ², with λ in µm. For a solid that is n².
struct Sellmeier {
    std::string name;
    std::vector<double> b, c;
    double shortest = 0, longest = 0;  ///< In µm.
    double constant = 1, infrared = 0;

    /// As a function of ω.
    [[nodiscard]] Jet operator()(double omega) const;

    /// β = index(ω) ω/c over this range.
    [[nodiscard]] Dispersion dispersion(const std::function<Jet(double)>& index) const;

    /// `of_solid` takes the sum as n², and `of_gas` as n.
    [[nodiscard]] Dispersion of_solid() const;
    [[nodiscard]] Dispersion of_gas() const { return dispersion(*this); }
};

/// From a table with `b`, `c` and `range`.
Sellmeier read_sellmeier(const Setting& key);

Jet raised(Jet base, double exponent);

}  // namespace orrery::pulse
