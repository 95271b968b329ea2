#include "models/pulse/materials/gas_index.hpp"

#include "models/pulse/materials/sellmeier.hpp"
#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {
namespace {

/// In µm. These gases have no infrared resonance, so their fits are extrapolated beyond the measurements.
constexpr double longest = 5;

/// In µm: the ultraviolet fit applies below the first, and the visible fit above the second.
constexpr double ultraviolet_end = 0.27, visible_start = 0.4;

struct Fits {
    std::string_view gas;
    std::array<double, 2> b, c;  ///< χ = Σ b λ²/(λ² − c) at 1 bar and 273.15 K, in 1e-8 and µm².
    double shortest;
    std::vector<std::array<double, 2>> ultraviolet;  ///< n − 1 = Σ p/(q − 1/λ²) at 1 atm and 273.15 K.
};

/// The sources are in docs/pulse-physics.md.
// clang-format off
const std::vector<Fits>& all_fits() {
    // Helium's coefficients are published for χ.
    const auto of_chi = [](double b, double c) { return std::array{b / (2 * c), 1 / c}; };
    static const std::vector<Fits> all{
        {"helium",   {4977.77, 1856.94},    {28.54e-6, 7.76e-3},     0.09,  {of_chi(2.16463842e-5, -6.80769781e-4), of_chi(2.10561127e-7, 5.13251289e-3), of_chi(4.75092720e-5, 3.18621354e-3)}},
        {"neon",     {9154.48, 4018.63},    {656.97e-6, 5.728e-3},   0.14,  {{0.00128145, 184.661}, {0.0220486, 376.840}}},
        {"argon",    {20332.29, 34458.31},  {206.12e-6, 8.066e-3},   0.14,  {{2.50141e-3, 91.012}, {5.00283e-4, 87.892}, {5.22343e-2, 214.02}}},
        {"krypton",  {26102.88, 56946.82},  {2.01e-6, 10.043e-3},    0.14,  {{0.00253637, 65.4742}, {0.00273649, 73.698}, {0.0620802, 181.08}}},
        {"xenon",    {103701.61, 31228.61}, {12750e-6, 0.561e-3},    0.15,  {{0.00322869, 46.301}, {0.00355393, 59.578}, {0.0606764, 112.74}}},
        {"nitrogen", {39209.95, 18806.48},  {1146.24e-6, 13.476e-3}, 0.145, {{1.9662731, 22086.66}, {2.7450825e-2, 133.85688}}},
        {"oxygen",   {25028.3, 27277.3},    {0, 13.2626e-3},         0.2,   {{1.682229e-3, 43}, {5.647093e-2, 250}}}};
    return all;
}
// clang-format on

/// Blends β₂ and integrates that twice, since a blend of n would add a dispersion of its own.
std::function<Jet(double)> spliced(const Dispersion& visible, const Dispersion& ultraviolet) {
    constexpr int intervals = 64;
    const double low = omega_of(visible_start * micrometre), high = omega_of(ultraviolet_end * micrometre);
    std::vector<double> omegas, excess;
    for (int k = 0; k <= intervals; ++k) {
        const double u = as_real(k) / intervals, omega = omegas.emplace_back(std::lerp(low, high, u));
        excess.push_back(u * u * (3 - 2 * u) * (ultraviolet(omega).curvature - visible(omega).curvature));
    }
    const auto blend = [visible, added = Spline(omegas, excess).integral().integral()](double omega) {
        const Jet base = visible(omega), more = added(omega);
        return Jet{base.value + more.value, base.slope + more.slope, base.curvature + more.curvature};
    };
    const double step = blend(high).value - ultraviolet(high).value, kink = blend(high).slope - ultraviolet(high).slope;
    return [=](double omega) {
        if (omega <= high) return omega <= low ? visible(omega) : blend(omega);
        const Jet beta = ultraviolet(omega);
        return Jet{beta.value + step + kink * (omega - high), beta.slope + kink, beta.curvature};
    };
}

}  // namespace

Dispersion refraction_of(std::string_view gas) {
    constexpr double bars_per_atmosphere = 1.01325;
    const Fits& fits = *std::ranges::find(all_fits(), gas, &Fits::gas);
    Sellmeier visible{.name = std::string(gas), .shortest = fits.shortest, .longest = longest, .constant = 0},
        ultraviolet = visible;
    for (const double b : fits.b) visible.b.push_back(1e-8 * b / 2);
    visible.c.assign(fits.c.begin(), fits.c.end());
    for (const auto& [p, q] : fits.ultraviolet) {
        ultraviolet.b.push_back(p / q / bars_per_atmosphere);
        ultraviolet.c.push_back(1 / q);
    }
    Dispersion both = visible.of_gas();
    both.within = spliced(both, ultraviolet.of_gas());
    return both;
}

}  // namespace orrery::pulse
