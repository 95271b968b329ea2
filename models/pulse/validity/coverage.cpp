#include "models/pulse/validity/coverage.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/pulse/physics/profiles.hpp"

namespace orrery::pulse {
namespace {

/// The square of 1 %.
constexpr double max_error = 1e-4;

/// The error weight at which this fraction of the energy may lie outside the range.
constexpr double weight_allowing(double fraction) {
    return max_error / fraction;
}

/// Even a thin element may be opaque outside its known range.
constexpr double min_error_weight = weight_allowing(0.05);

/// A curve continued at its end value is seldom entirely wrong.
constexpr double extended_curve_weight = weight_allowing(1e-3);

/// A curve that has fallen to zero is assumed to stay zero, unless it misses most of the spectrum.
constexpr double zero_curve_weight = weight_allowing(0.5);

/// The largest |β₂| near one end, so that a zero there does not hide it.
double curvature_near(const Medium& medium, double end, double other_end) {
    const double density = medium.gas ? Profiles(medium.gas->density).most(0) : 0;
    double largest = 0;
    for (const double inwards : {0.0, 0.1, 0.2}) {
        const double omega = end * std::pow(std::clamp(other_end / end, 0.5, 2.0), inwards);
        largest = std::max(largest, std::abs((*medium.dispersion)(omega).curvature) +
                                        (medium.gas ? density * std::abs(medium.gas->filling(omega).curvature) : 0));
    }
    return largest;
}

}  // namespace

double Spectrum::mean(const std::function<double(double)>& value) const {
    double sum = 0, all = 0;
    for (std::size_t mode = 0; mode < grid.points; ++mode) {
        if (!grid.is_live(mode)) continue;
        sum += energies[mode] * value(grid.omega(mode));
        all += energies[mode];
    }
    return all > 0 ? sum / all : 0;
}

double Spectrum::centre() const {
    const double omega = mean([](double own) { return own; });
    return omega > 0 ? omega : grid.centre;
}

double Spectrum::quantile(double fraction) const {
    double rest = fraction * std::reduce(energies.begin(), energies.end());
    for (std::size_t bin = 0; bin < grid.points; ++bin) {
        const std::size_t mode = grid.bin_of(bin);
        if (!grid.is_live(mode)) continue;
        rest -= energies[mode];
        if (rest < 0) return grid.omega(mode);
    }
    return grid.centre;
}

Coverage::Coverage(const Setup& setup, const Element& element) : element_(element) {
    if (element.medium) {
        add_medium(setup);
        return;
    }
    const auto held = [](double) { return extended_curve_weight; };
    if (const auto& curve = element.thin.transmission.curve) {
        add("transmission", *curve, [](double) { return zero_curve_weight; });
        add("transmission", *curve, held, true);
    }
    if (const auto& curve = element.thin.phase.curve) add("phase", *curve, held, true);
}

void Coverage::add(const char* key, const Curve& curve, std::function<double(double)> error_weight,
                   bool counts_what_passes) {
    // A single row is a constant.
    if (curve.x.size() == 1) return;
    const Dispersion range{fmt::format("the curve `{}`", key), omega_of(curve.x.back()), omega_of(curve.x.front())};
    ranges_.push_back({key, range.with_range(), range.low, range.high, std::move(error_weight), counts_what_passes});
}

void Coverage::add_medium(const Setup& setup) {
    const Medium& medium = *element_.medium;
    // A band lies within its material's range.
    if (const auto& known = medium.dispersion; known && !medium.band) {
        const double red = curvature_near(medium, known->low, known->high),
                     blue = curvature_near(medium, known->high, known->low);
        // Beyond the range β is extrapolated linearly, and the omitted curvature may well double there.
        const auto error_weight = [red, blue, &known, length = element_.length](double omega) {
            const double phase =
                length * (omega < known->low ? red * squared(known->low - omega) : blue * squared(omega - known->high));
            return std::clamp(phase * phase, min_error_weight, 1.0);
        };
        ranges_.push_back({medium.dispersion_key, known->with_range(), known->low, known->high, error_weight});
    }
    if (medium.material && setup.transverse.exists() && !medium.band) {
        const Dispersion& known = medium.material->dispersion;
        ranges_.push_back({medium.gas ? "gas" : "material", known.with_range(), known.low, known.high,
                           [](double) { return min_error_weight; }});
    }
    if (const auto& curve = medium.loss_curve) {
        const auto [least, most] = std::ranges::minmax(curve->columns[0]);
        const double error_weight =
            std::clamp(squared(std::max(-least, most) * element_.length), min_error_weight, extended_curve_weight);
        add("loss", *curve, [error_weight](double) { return error_weight; });
    }
    if (medium.area_curve && !medium.gamma.is(0))
        add("area", *medium.area_curve, [](double) { return weight_allowing(0.01); });
    if (const auto& gain = medium.gain; gain && gain->curve)
        add("lineshape", *gain->curve,
            [&gain](double omega) { return gain->line(omega) > 1e-3 ? extended_curve_weight : zero_curve_weight; });
}

bool Coverage::has_gaps(const TimeGrid& grid) const {
    return std::ranges::any_of(ranges_, [&](const Range& range) {
        return std::max(grid.centre - grid.reach(), 0.0) < range.low || grid.centre + grid.reach() > range.high;
    });
}

Finding Coverage::outside(const Spectrum& spectrum, bool has_passed, const std::string& where) const {
    // A frequency on the end of the range counts as inside, despite rounding.
    constexpr double slack = 1e-9;
    for (const Range& range : ranges_) {
        if (range.counts_what_passes && !has_passed) continue;
        const auto is_outside = [&](double omega) {
            return omega < range.low * (1 - slack) || omega > range.high * (1 + slack);
        };
        if (spectrum.mean([&](double omega) { return is_outside(omega) ? range.error_weight(omega) : 0; }) <= max_error)
            continue;
        const double fraction = spectrum.mean(is_outside);
        const Dispersion needed{"the light", std::min(spectrum.quantile(max_error / 2), range.low),
                                std::max(spectrum.quantile(1 - max_error / 2), range.high)};
        return Violation{
            Check::range,
            element_.place.key + "." + range.key,
            fmt::format("{}: {:.2g} % of the energy is outside the range of {}", where, 100 * fraction, range.name),
            fmt::format("Give data that cover {}{}.", needed.with_range(),
                        range.key == "material" ? ", as an `index`, a `dispersion` or a material of your own" : ""),
            {},
            fraction};
    }
    return std::nullopt;
}

Finding Coverage::uncertain(const Spectrum& spectrum, const std::string& where) const {
    constexpr double most = 0.05;
    if (!element_.medium || !element_.medium->dispersion || !element_.medium->dispersion->uncertainty)
        return std::nullopt;
    const Dispersion& known = *element_.medium->dispersion;
    const double centre = std::clamp(spectrum.centre(), known.low, known.high),
                 scale = 2 * element_.length * spectrum.mean([&](double omega) { return squared(omega - centre); });
    // The peak of a Gaussian pulse falls as 1/√(1 + x²).
    const double x = scale * std::abs(known(centre).curvature), dx = scale * known.uncertainty(centre),
                 change = 1 - std::hypot(1.0, x) / std::hypot(1.0, x + dx);
    if (change <= most) return std::nullopt;
    return Violation{Check::range,
                     element_.place.key + ".index",
                     fmt::format("{}: the rounding or noise of the index makes β₂ uncertain by {:.2g} ps²/km, and the "
                                 "pulse's peak by {:.2g} %",
                                 where, 1e27 * known.uncertainty(centre), 100 * change),
                     "Give it with more digits or over a wider range, or give `dispersion`.",
                     {},
                     change};
}

}  // namespace orrery::pulse
