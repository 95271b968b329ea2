#include "models/pulse/results/peak.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace orrery::pulse {
namespace {

constexpr std::ptrdiff_t oversampling = 16, half_taps = 48;

/// Kaiser-windowed sinc weights for each offset between two samples: accurate to 1e-6 over 90 % of the band.
const auto& weights() {
    static const auto table = [] {
        constexpr double sharpness = 14;
        std::array<std::array<double, 2 * half_taps>, oversampling> rows{};
        rows[0][half_taps - 1] = 1;
        for (std::size_t place = 1; place < rows.size(); ++place) {
            double sum = 0;
            for (std::size_t tap = 0; tap < rows[place].size(); ++tap) {
                const double x = as_real(tap) - (half_taps - 1) - as_real(place) / oversampling;
                sum += rows[place][tap] =
                    std::sin(pi * x) / x * std::cyl_bessel_i(0.0, sharpness * std::sqrt(1 - squared(x / half_taps)));
            }
            for (double& weight : rows[place]) weight /= sum;
        }
        return rows;
    }();
    return table;
}

/// A periodic line at `place`, in units of 1/`oversampling` of a sample.
template <class Value>
Value interpolated(std::span<const Value> line, std::ptrdiff_t place) {
    const std::ptrdiff_t size = std::ssize(line);
    place += half_taps * size * oversampling;
    auto j = static_cast<std::size_t>((place / oversampling - (half_taps - 1)) % size);
    Value sum{};
    for (const double weight : weights()[static_cast<std::size_t>(place % oversampling)]) {
        sum += weight * line[j];
        j = j + 1 == line.size() ? 0 : j + 1;
    }
    return sum;
}

using Fine = std::function<double(std::ptrdiff_t)>;

/// The local maxima that may be the highest after interpolation.
std::vector<std::ptrdiff_t> local_maxima(std::span<const double> power, double highest_sample) {
    constexpr std::size_t most = 16;
    const double least = 0.5 * highest_sample;
    std::vector<std::ptrdiff_t> maxima;
    for (std::size_t j = 0; j < power.size(); ++j) {
        if (power[j] > least && power[j] > power[(j + 1) % power.size()] &&
            power[j] >= power[(j + power.size() - 1) % power.size()])
            maxima.push_back(static_cast<std::ptrdiff_t>(j));
    }
    std::ranges::stable_sort(maxima, std::greater(),
                             [&](std::ptrdiff_t j) { return power[static_cast<std::size_t>(j)]; });
    maxima.resize(std::min(maxima.size(), most));
    return maxima;
}

/// The interpolation point nearest to the peak, and the peak's height.
std::pair<std::ptrdiff_t, double> peak_near(std::ptrdiff_t sample, const Fine& fine) {
    std::ptrdiff_t place = sample * oversampling;
    double before = fine(place - 1), top = fine(place), after = fine(place + 1);
    const std::ptrdiff_t way = after > before ? 1 : -1;
    if (way < 0) std::swap(before, after);
    for (std::ptrdiff_t moves = 0; after > top && moves < oversampling; ++moves)
        before = std::exchange(top, std::exchange(after, fine((place += way) + way)));
    const double bend = 2 * top - before - after;
    return {place, bend > 0 && top >= after ? top + squared(after - before) / (8 * bend) : std::max(top, after)};
}

/// `fine` has `parts` positions per sample.
double width_of(std::span<const double> power, double peak, const Fine& fine, std::ptrdiff_t parts) {
    const double half = peak / 2;
    const auto is_above = [half](double value) { return value > half; };
    const auto first = std::ranges::find_if(power, is_above);
    if (!(half > 0) || first == power.end() || is_above(power.front()) || is_above(power.back())) return NAN;
    const auto crossing = [&](std::ptrdiff_t sample, std::ptrdiff_t outwards) {
        std::ptrdiff_t inside = sample * parts;
        // A side peak further out may pass half of the peak only between two samples.
        const auto at = [&](std::ptrdiff_t j) { return power[static_cast<std::size_t>(j)]; };
        for (std::ptrdiff_t j = outwards > 0 ? std::ssize(power) - 2 : 1;
             parts > 1 && (j - sample) * outwards > 0 && inside == sample * parts; j -= outwards) {
            if (at(j) < 0.6 * half || at(j) <= at(j + 1) || at(j) < at(j - 1)) continue;
            if (const std::ptrdiff_t place = peak_near(j, fine).first; is_above(fine(place))) inside = place;
        }
        std::ptrdiff_t place = (outwards > 0 ? inside / parts + 1 : (inside - 1) / parts) * parts;
        double below = fine(place), above = fine(place -= outwards);
        while (!is_above(above) && place != inside) below = std::exchange(above, fine(place -= outwards));
        return (as_real(place) + as_real(outwards) * (above - half) / (above - below)) / as_real(parts);
    };
    return crossing(power.rend() - std::find_if(power.rbegin(), power.rend(), is_above) - 1, 1) -
           crossing(first - power.begin(), -1);
}

Peak peak_of(std::span<const double> power, const Fine& fine) {
    double peak = std::ranges::max(power);
    for (const std::ptrdiff_t maximum : local_maxima(power, peak))
        peak = std::max(peak, peak_near(maximum, fine).second);
    return {peak, width_of(power, peak, fine, oversampling), true};
}

}  // namespace

Peak sampled_peak(std::span<const double> power) {
    const double peak = std::ranges::max(power);
    return {peak, width_of(power, peak, [&](std::ptrdiff_t j) { return power[static_cast<std::size_t>(j)]; }, 1)};
}

Peak peak_of_field(std::span<const Number> lines, std::span<const double> power) {
    return peak_of(power, [&](std::ptrdiff_t place) {
        double sum = 0;
        for (std::size_t first = 0; first < lines.size(); first += power.size())
            sum += std::norm(interpolated(lines.subspan(first, power.size()), place));
        return sum;
    });
}

Peak peak_of_power(std::span<const double> power) {
    return peak_of(power, [&](std::ptrdiff_t place) { return interpolated(power, place); });
}

}  // namespace orrery::pulse
