#pragma once

#include <algorithm>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

namespace orrery::pulse {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

constexpr double pi = std::numbers::pi, light_speed = 299792458, hbar = 6.62607015e-34 / (2 * pi);

constexpr double epsilon0 = 8.8541878128e-12, electron_charge = 1.602176634e-19, electron_mass = 9.1093837015e-31,
                 boltzmann = 1.380649e-23;

constexpr double micrometre = 1e-6;

/// In metres. A longer wavelength was probably given without its unit.
constexpr double longest_wavelength = 0.1;

/// The angular frequency of a wavelength in vacuum, and back.
constexpr double omega_of(double wavelength) {
    return 2 * pi * light_speed / wavelength;
}

constexpr double wavelength_of(double omega) {
    return omega_of(omega);
}

constexpr double squared(double x) {
    return x * x;
}

template <class T>
constexpr double as_real(T count) {
    return static_cast<double>(count);
}

}  // namespace orrery::pulse
