#include "models/pulse/results/figures.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/pulse/results/peak.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// The dispersion parameter D, as a function of the wavelength.
std::function<double(double)> d_of(const Element& element) {
    if (!element.medium) return [](double) { return NAN; };
    return [&medium = *element.medium, curvature = curvature_of(element)](double wavelength) -> double {
        const double omega = omega_of(wavelength);
        if (medium.dispersion && !medium.dispersion->covers(omega)) return NAN;
        return -omega / wavelength * curvature(omega) + 0.0;
    };
}

/// Searches the range of a material or a curve. A Taylor series is searched only between these wavelengths.
std::vector<double> zeros_of_d(const Element& element, double shortest, double longest) {
    const auto d_at = d_of(element);
    if (const auto& known = element.medium->dispersion) {
        shortest = std::max(wavelength_of(known->high), shortest / 10);
        longest = std::min(wavelength_of(known->low), longest * 10);
    }
    constexpr int intervals = 400;
    std::vector<double> zeros;
    for (int k = 0; k < intervals; ++k) {
        double low = std::lerp(shortest, longest, (k + 1e-6) / intervals),
               high = std::lerp(shortest, longest, std::min(k + 1 + 1e-6, intervals - 1e-6) / intervals);
        if (!(d_at(low) * d_at(high) < 0)) continue;
        for (int turn = 0; turn < 40; ++turn) (d_at(low) * d_at((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
        zeros.push_back(low);
    }
    return zeros;
}

/// Rounded to exactly 0 for a profile that starts from 0.
double at_entrance(const Real& function) {
    const Profiles profile(function);
    return std::abs(profile(0, 0)) > 1e-9 * profile.largest(0) ? profile(0, 0) : 0;
}

std::string describe_crystal(const Element& element) {
    const Crystal& crystal = *element.medium->crystal;
    return fmt::format(
        "{}: theta = {:.6g}°, {}d_eff = {:.4g} pm/V, walk-off {:.3g} mrad", element.label, crystal.theta * 180 / pi,
        crystal.poling_period ? fmt::format("poling period {:.6g} µm, ", *crystal.poling_period / micrometre) : "",
        1e12 * crystal.d, std::round(1e6 * crystal.walk_off(element.omega)) / 1e3);
}

}  // namespace

Figures::Figures(const Setup& setup, const Input& input) {
    const Source& first = setup.sources[0];
    for (std::size_t k = 0; k < curve_points; ++k)
        wavelengths.push_back(wavelength_of(first.omega) * std::lerp(0.6, 1.8, as_real(k) / (curve_points - 1)));
    const std::vector<double> power = input.power();
    const double t0 =
        first.t0 > 0 ? first.t0 : sampled_peak(power).width * input.space().grid.step() / (2 * std::asinh(1.0));
    const auto if_finite = [](double value) { return std::isnormal(value) ? value : NAN; };

    for (const Element& element : setup.chain) {
        const auto d_at = d_of(element);
        for (const double wavelength : wavelengths) dispersion.push_back(d_at(wavelength));
        if (!element.medium) {
            table.resize(table.size() + columns, NAN);
            continue;
        }
        const double own = wavelength_of(element.omega);
        const std::vector<double> zeros = zeros_of_d(element, 0.6 * own, 1.8 * own);
        const double spreading = if_finite(t0 * t0 / std::abs(curvature_of(element)(element.omega))),
                     nonlinear = if_finite(1 / std::abs(at_entrance(element.medium->gamma) * std::ranges::max(power) *
                                                        input.concentration)),
                     order = std::sqrt(spreading / nonlinear);
        table.insert(
            table.end(),
            {d_at(own),
             zeros.empty() ? NAN : std::ranges::min(zeros, {}, [&](double zero) { return std::abs(zero - own); }),
             spreading, nonlinear, order, spreading / order});

        std::vector<std::string> parts{
            fmt::format("D = {:.4g} ps/nm/km at {}", 1e6 * d_at(own), format_quantity(own, "m"))},
            places;
        for (const double zero : zeros) places.push_back(format_quantity(zero, "m"));
        if (!zeros.empty()) parts.push_back("zero dispersion at " + abridged(joined(places, " and ")));
        if (!std::isnan(spreading)) parts.push_back("L_D = " + format_quantity(spreading, "m"));
        if (!std::isnan(nonlinear)) parts.push_back("L_NL = " + format_quantity(nonlinear, "m"));
        if (!std::isnan(order))
            parts.push_back(
                fmt::format("soliton order {:.3g}, fission length {}", order, format_quantity(spreading / order, "m")));
        notes.push_back(element.label + ": " + joined(parts));
        if (element.medium->crystal) notes.push_back(describe_crystal(element));
    }
}

}  // namespace orrery::pulse
