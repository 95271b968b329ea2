#include "models/pulse/validity/band_checks.hpp"

#include <fmt/format.h>

#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

constexpr double band_edge_limit = 1e-4;

/// A violation whose fix widens the band to the two ω in `wanted`, within the material's known range.
Violation narrow_band(const Setup& setup, const Element& element, const TimeGrid& grid,
                      std::pair<double, double> wanted, std::string cause, double size) {
    const Dispersion& known = *element.medium->dispersion;
    Band band = *element.medium->band;
    const double shortest = std::max(rounded_down(wavelength_of(std::max(wanted.second, band.high))),
                                     wavelength_of(known.high)),
                 longest =
                     std::min(rounded_up(wavelength_of(std::min(wanted.first, band.low))), wavelength_of(known.low));
    Violation violation{Check::edge, band.place.key, std::move(cause), {}, {}, size};
    if (band.holds(omega_of(shortest)) && band.holds(omega_of(longest))) {
        violation.advice = fmt::format("The band already covers the whole known range of {}.", known.with_range());
        return violation;
    }
    violation.fix = {numbers_edit(band.place.key, {shortest, longest})};
    violation.advice = fmt::format("Widen the `band` to run from {} to {}", format_quantity(shortest, "m"),
                                   format_quantity(longest, "m"));
    band.high = omega_of(shortest);
    if (setup.points && !band.is_resolved_by(grid)) {
        const auto points = static_cast<std::size_t>(power_of_two_from(grid.window / band.longest_time_step()));
        violation.fix.push_back(count_edit("setup.grid.points", points));
        violation.advice += fmt::format(", with `grid.points` = {}", points);
    }
    violation.advice += '.';
    return violation;
}

/// The wave triples that the crystal is cut for: that of `phase_match`, or else those of the pulses that are matched.
std::vector<std::array<double, 3>> matched_waves(const Setup& setup, const Element& element) {
    const Crystal& crystal = *element.medium->crystal;
    if (const auto& named = crystal.matched) return {{(*named)[0], (*named)[1], (*named)[0] + (*named)[1]}};
    std::vector<std::array<double, 3>> all;
    for (const Source& one : setup.sources) {
        for (const Source& other : setup.sources) {
            const double a = one.omega, b = other.omega;
            for (const std::array<double, 3>& waves : {std::array{a, b, a + b}, {a - b, b, a}, {b, a - b, a}}) {
                if (std::ranges::all_of(waves,
                                        [&](double omega) { return element.medium->dispersion->covers(omega); }) &&
                    crystal.mismatch(waves[0], waves[1]) * element.length < 2 * pi)
                    all.push_back(waves);
            }
        }
    }
    return all;
}

}  // namespace

Finding cut_by_band(const Setup& setup, const Element& element, const Spectrum& spectrum, const std::string& where) {
    const double fraction = spectrum.mean([&](double omega) { return !element.medium->band->holds(omega); });
    if (fraction <= band_edge_limit) return std::nullopt;
    return narrow_band(
        setup, element, spectrum.grid,
        {0.85 * spectrum.quantile(band_edge_limit / 4), 1.15 * spectrum.quantile(1 - band_edge_limit / 4)},
        fmt::format("{}: the `band` removes {:.2g} % of the energy", where, 100 * fraction), fraction);
}

Finding at_band_edge(const Setup& setup, const Element& element, const Spectrum& spectrum, double duration,
                     const std::string& where) {
    // Continuous waves do not broaden, and may lie on an end.
    if (std::ranges::all_of(setup.sources, [](const Source& source) { return source.shape == Source::Form::cw; }))
        return std::nullopt;
    // The nonlinearity shifts energy by about the pulse's bandwidth, so only energy that close to an end is affected.
    const Band& band = *element.medium->band;
    const double end = std::min((band.high - band.low) / 20, 3 / duration);
    const auto near = [&](double edge) {
        return spectrum.mean([&](double omega) { return band.holds(omega) && std::abs(omega - edge) < end; });
    };
    const double red = near(band.low), blue = near(band.high);
    if (red + blue <= 2 * band_edge_limit) return std::nullopt;
    return narrow_band(setup, element, spectrum.grid,
                       {red > band_edge_limit / 100 ? band.low / 2 : band.low,
                        blue > band_edge_limit / 100 ? 1.5 * band.high : band.high},
                       fmt::format("{}: the light reaches the {} end of the `band`, where {:.2g} of the energy lies",
                                   where, red > blue ? "long" : "short", red + blue),
                       red + blue);
}

Finding wave_outside_band(const Setup& setup, const Element& element, const TimeGrid& grid) {
    if (!element.medium->mixes()) return std::nullopt;
    const auto is_held = [&](double omega) { return element.medium->band->holds(omega); };
    const std::vector<std::array<double, 3>> all = matched_waves(setup, element);
    if (all.empty() || std::ranges::any_of(all, [&](const auto& waves) { return std::ranges::all_of(waves, is_held); }))
        return std::nullopt;
    return narrow_band(
        setup, element, grid, {0.8 * std::ranges::min(all[0]), 1.15 * all[0][2]},
        fmt::format("{}: the `band` leaves out {}, one of the three waves that are phase matched", element.label,
                    format_quantity(wavelength_of(*std::ranges::find_if_not(all[0], is_held)), "m")),
        1);
}

Finding carrier_not_periodic(const Setup& setup, const Element& element, const TimeGrid& grid) {
    const Medium& medium = *element.medium;
    const double periods = grid.centre * grid.window / (2 * pi), excess = std::abs(periods - std::round(periods));
    const bool has_harmonic = std::ranges::any_of(setup.sources, [&](const Source& source) {
        return source.shape == Source::Form::cw &&
               (medium.mixes() || (!medium.gamma.is(0) && medium.band->holds(3 * source.omega)));
    });
    if (!has_harmonic || excess <= 1e-3) return std::nullopt;
    // A shorter window still resolves the band.
    const double window = std::max(std::floor(periods), 1.0) * 2 * pi / grid.centre;
    return Violation{
        Check::edge,
        "setup.grid.window",
        fmt::format("{}: the window holds {:.6g} periods of the carrier, so the harmonics of a continuous wave "
                    "leak into other bins",
                    element.label, periods),
        fmt::format("Use a whole number of periods, such as {:.12g} s.", window),
        {number_edit("setup.grid.window", window)},
        excess};
}

}  // namespace orrery::pulse
