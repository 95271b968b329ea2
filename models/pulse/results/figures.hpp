#pragma once

#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {

/// Dispersion and soliton parameters of the input pulse at each element's entrance. NaN where they do not apply.
struct Figures {
    static constexpr std::size_t curve_points = 241, columns = 6;

    Figures(const Setup& setup, const Input& input);

    std::vector<double> wavelengths;
    std::vector<double> dispersion;  ///< D, as [element][wavelength].
    std::vector<double> table;  ///< [element]: D, its nearest zero, L_D, L_NL, the soliton order, the fission length.
    std::vector<std::string> notes;
};

}  // namespace orrery::pulse
