#include "models/pulse/physics/rotation.hpp"

#include <cmath>

namespace orrery::pulse {
namespace {

constexpr std::size_t levels = 61;

/// The amplitude and the angular frequency of each line J → J + 2, for one molecule in a cubic metre.
std::vector<std::pair<double, double>> lines_of(const Rotor& rotor, double temperature) {
    std::array<double, levels> energy{}, population{};
    double partition = 0;
    for (std::size_t j = 0; j < levels; ++j) {
        const double square = as_real(j * (j + 1));
        energy[j] = 2 * pi * hbar * light_speed * (rotor.b * square - rotor.d * square * square);
    }
    // Relative to the lowest allowed level, so that a cold gas's populations do not all underflow.
    const std::size_t lowest = rotor.weights[0] > 0 ? 0 : 1;
    for (std::size_t j = lowest; j < levels; ++j) {
        population[j] = rotor.weights[j % 2] * std::exp((energy[lowest] - energy[j]) / (boltzmann * temperature));
        partition += as_real(2 * j + 1) * population[j];
    }
    const double size = 2.0 / 15 * squared(4 * pi * epsilon0 * rotor.anisotropy) / hbar / partition;
    std::vector<std::pair<double, double>> lines;
    for (std::size_t j = 0; j + 2 < levels; ++j)
        lines.emplace_back(size * as_real((j + 1) * (j + 2)) / as_real(2 * j + 3) * (population[j] - population[j + 2]),
                           (energy[j + 2] - energy[j]) / hbar);
    return lines;
}

}  // namespace

std::vector<double> Rotation::undamped(double step, std::size_t count) const {
    std::vector<double> response(count);
    for (const auto& [rotor, density] : rotors) {
        for (const auto& [amplitude, omega] : lines_of(rotor, temperature)) {
            // A line above the Nyquist frequency responds instantaneously. The others get a correction at t = 0 for
            // what their samples miss, so that a slow pulse sees the whole response on any grid.
            const double turn = omega * step;
            response[0] += density * amplitude * (1 / turn - (turn < pi ? 0.5 / std::tan(turn / 2) : 0));
            for (std::size_t j = 1; j < count && amplitude != 0 && turn < pi; ++j)
                response[j] += density * amplitude * std::sin(turn * as_real(j));
        }
    }
    return response;
}

}  // namespace orrery::pulse
