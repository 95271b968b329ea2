#pragma once

#include <functional>
#include <optional>

#include "models/pulse/materials/curve.hpp"

namespace orrery::pulse {

/// β(ω), known between two frequencies and extrapolated linearly beyond them.
struct Dispersion {
    std::string name;
    double low = 0, high = 0;
    std::function<Jet(double)> within;
    std::function<double(double)> uncertainty;  ///< The uncertainty of β₂, if it comes from a smoothed table.

    [[nodiscard]] Jet operator()(double omega) const;
    [[nodiscard]] bool covers(double omega) const { return omega >= low && omega <= high; }

    /// As in "bk7 (300 nm to 2.5 µm)".
    [[nodiscard]] std::string with_range() const;
};

struct Material {
    Dispersion dispersion;
    double n2 = 0;
    std::string raman = "none";

    /// Constant outside the known range.
    [[nodiscard]] double index(double omega) const;
};

std::vector<std::string> material_names();
Material material_named(const std::string& name);

/// A name, or the table of a user's Sellmeier equation.
Material read_material(const Setting& key);

Dispersion dispersion_of_index(const Setting& key, std::vector<std::string>& notes);
Dispersion dispersion_of_d(const Setting& key, std::vector<std::string>& notes);

}  // namespace orrery::pulse
