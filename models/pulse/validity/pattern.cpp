#include "models/pulse/validity/pattern.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {
namespace {

constexpr double golden = std::numbers::phi - 1;

/// The shift along one axis alone.
std::array<double, 2> along(std::size_t axis, double shift, double other = 0) {
    return axis == 0 ? std::array{shift, other} : std::array{other, shift};
}

}  // namespace

Pattern::Pattern(const Plane& plane, const Source& source)
    : plane_(plane),
      values_([&source](const std::vector<std::vector<double>>& leaves) { return evaluate(source.beam, leaves); }),
      illumination_(plane.weight) {}

Pattern::Pattern(const Plane& plane, const ThinElement& thin, double wavelength, std::vector<double> illumination)
    : plane_(plane),
      values_([&thin, wavelength](std::vector<std::vector<double>> leaves) {
          leaves.emplace(leaves.begin(), leaves[0].size(), wavelength);
          Numbers values = evaluate({thin.transmission.formula, thin.phase.formula}, leaves);
          for (Number& value : values) value = std::sqrt(std::max(value.real(), 0.0)) * std::polar(1.0, value.imag());
          return values;
      }),
      illumination_(std::move(illumination)) {}

Numbers Pattern::at(const std::vector<std::size_t>& points, std::array<double, 2> shift) const {
    if (points.empty()) return {};
    std::vector<std::vector<double>> leaves(3);
    for (const std::size_t point : points) {
        const double x = plane_.x[point] + shift[0] * plane_.spacing(0),
                     y = plane_.axes() == 1 ? 0 : plane_.y[point] + shift[1] * plane_.spacing(1);
        leaves[0].push_back(x);
        leaves[1].push_back(y);
        leaves[2].push_back(std::sqrt(x * x + y * y));
    }
    Numbers values = values_(std::move(leaves));
    // A formula need be finite only at the points themselves.
    std::ranges::replace_if(values, [](Number value) { return !std::isfinite(std::norm(value)); }, Number());
    return values;
}

std::vector<std::size_t> Pattern::illuminated_points(std::size_t most) const {
    const double dark = 1e-7 * std::ranges::max(illumination_);
    std::vector<std::size_t> points;
    for (std::size_t point = 0; point < illumination_.size(); ++point) {
        if (illumination_[point] > dark) points.push_back(point);
    }
    if (points.size() <= most) return points;
    // A fixed stride would sample only a few columns.
    std::vector<std::size_t> some;
    for (std::size_t k = 0; k < most; ++k)
        some.push_back(points[static_cast<std::size_t>(std::fmod(as_real(k) * golden, 1.0) * as_real(points.size()))]);
    return some;
}

bool Pattern::is_periodic_along(std::size_t axis) const {
    std::vector<std::size_t> outer = illuminated_points(plane_.points());
    const std::vector<double>& positions = axis == 0 ? plane_.x : plane_.y;
    const double from = std::min(0.9 * plane_.to_boundary(axis), positions.back());
    std::erase_if(outer, [&](std::size_t point) { return positions[point] < from; });
    const double period = as_real(plane_.count(axis));
    const Numbers here = at(outer, {}), there = at(outer, along(axis, plane_.axes() == 1 ? period : -period));
    double difference = 0, size = 0;
    for (std::size_t k = 0; k < outer.size(); ++k) {
        difference += illumination_[outer[k]] * std::norm(here[k] - there[k]);
        size += illumination_[outer[k]] * std::norm(here[k]);
    }
    return difference <= 1e-3 * size;
}

double Pattern::Waves::quantile(double fraction) const {
    for (const auto& [size, weight] : sizes) {
        fraction -= weight;
        if (fraction < 0) return size;
    }
    return 0;
}

Pattern::Waves Pattern::waves_along(std::size_t axis) const {
    // The four samples are so close that they seldom straddle a jump, which aliases only its own tail.
    constexpr double step = 1e-3;
    constexpr std::size_t max_points = 8192;
    const std::vector<std::size_t> points = illuminated_points(max_points);
    std::array<Numbers, 4> f;
    for (std::size_t k = 0; k < f.size(); ++k)
        f[k] = at(points, along(axis, 1 - golden + step * as_real(k), golden - 1));
    double total = 0;
    for (std::size_t k = 0; k < points.size(); ++k) total += illumination_[points[k]] * std::norm(f[0][k]);

    Waves waves;
    for (std::size_t k = 0; k < points.size() && total > 0; ++k) {
        const Number slope = f[2][k] - f[1][k], third = f[3][k] - f[0][k] - 3.0 * slope;
        const double weight = illumination_[points[k]] * std::norm(f[0][k]) / total;
        // For a sine, f‴/f′ is −κ² everywhere. Very faint ripples are ignored.
        const bool ripples = std::abs(slope) > 0.01 * pi * step * std::abs(f[1][k]);
        waves.sizes.emplace_back(ripples ? std::sqrt(std::abs(third / slope)) / (pi * step) : 0, weight);
        waves.steepness =
            std::hypot(waves.steepness, std::sqrt(illumination_[points[k]] / total) * std::abs(slope) / (pi * step));
        const double turn = std::arg(f[2][k] * std::conj(f[1][k])) / (pi * step);
        if (std::abs(turn) < 2) waves.mean += weight * turn;
    }
    std::ranges::sort(waves.sizes);
    return waves;
}

double Pattern::turns_along(std::size_t axis) const {
    constexpr std::size_t max_points = 512, spacings = 4, samples = 37;
    const std::vector<std::size_t> points = illuminated_points(max_points);
    std::vector<Numbers> f;
    for (std::size_t j = 0; j < samples; ++j)
        f.push_back(at(points, along(axis, golden + as_real(j * spacings) / (samples - 1))));
    double turns = 0, total = 0;
    for (std::size_t k = 0; k < points.size(); ++k) {
        double max_intensity = 0, last = f[0][k].real(), direction = 0;
        for (const Numbers& values : f) max_intensity = std::max(max_intensity, std::norm(values[k]));
        const double weight = illumination_[points[k]] * max_intensity;
        total += weight;
        for (const Numbers& values : f) {
            const double change = values[k].real() - last;
            if (change * direction <= 0 && squared(change) <= squared(0.03) * max_intensity) continue;
            if (change * direction < 0) turns += weight;
            direction = change;
            last = values[k].real();
        }
    }
    return total > 0 ? turns / (total * spacings) : 0;
}

std::array<double, 2> Pattern::refinement() const {
    std::array<double, 2> factors{1, 1};
    for (std::size_t axis = 0; axis < plane_.axes(); ++axis) {
        const Waves waves = waves_along(axis);
        // A beam that is narrower than a spacing shows only its flanks. A jump may be infinitely steep.
        factors[axis] = 2 * std::max(waves.quantile(0.98), std::min(waves.steepness, 8.0));
    }
    return factors;
}

Finding Pattern::aliased(std::array<double, 2> tilt, const std::string& where) const {
    for (std::size_t axis = 0; axis < plane_.axes(); ++axis) {
        const Waves waves = waves_along(axis);
        const double largest = pi / plane_.spacing(axis);
        // The flank of a steep aperture holds less than a tenth of the light.
        const double size =
            std::max({waves.quantile(0.9), turns_along(axis), std::abs(waves.mean + tilt[axis] / largest)});
        if (size <= 1) continue;
        std::array<double, 2> factors = refinement();
        factors[axis] = std::max(factors[axis], 1.5 * size);
        return too_coarse(plane_,
                          fmt::format("{}: a tilt, a ripple or a narrow feature has {:.3g} times the largest κ of the "
                                      "transverse grid, and is aliased",
                                      where, size),
                          factors, size);
    }
    return std::nullopt;
}

Finding Pattern::displaced_edges(const std::string& where) const {
    // An aperture with a radius of 70 points may be off by this much.
    constexpr double most = 0.015;
    constexpr std::size_t samples = 21, lattice_step = 13;
    // Only a cell whose corners differ strongly from its centre can contain a jump.
    std::vector<std::size_t> points = illuminated_points(plane_.points()), suspects;
    const Numbers drawn = at(points, {});
    std::vector<double> largest_change(points.size()), middles;
    for (const std::array<double, 2> corner : {std::array{0.5, 0.5}, {-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}}) {
        const Numbers values = at(points, corner);
        for (std::size_t k = 0; k < points.size(); ++k)
            largest_change[k] = std::max(largest_change[k], std::abs(std::norm(values[k]) - std::norm(drawn[k])));
    }
    double total = 0, max_intensity = 0;
    for (std::size_t k = 0; k < points.size(); ++k) {
        total += illumination_[points[k]] * std::norm(drawn[k]);
        max_intensity = std::max(max_intensity, std::norm(drawn[k]));
    }
    for (std::size_t k = 0; k < points.size(); ++k) {
        if (largest_change[k] <= 0.1 * max_intensity) continue;
        suspects.push_back(points[k]);
        middles.push_back(std::norm(drawn[k]));
    }

    std::vector<std::array<double, samples>> cells(suspects.size());
    for (std::size_t j = 0; j < samples; ++j) {
        const Numbers values = at(suspects, {(as_real(j) + 0.5) / samples - 0.5,
                                             (as_real(j * lattice_step % samples) + 0.5) / samples - 0.5});
        for (std::size_t k = 0; k < suspects.size(); ++k) cells[k][j] = std::norm(values[k]);
    }
    double missed = 0, at_edges = 0;
    for (std::size_t k = 0; k < suspects.size(); ++k) {
        auto& cell = cells[k];
        std::ranges::sort(cell);
        // For a smooth formula, the sample is more accurate than the mean over the cell.
        const auto is_jump = [range = cell.back() - cell.front()](double a, double b) { return b - a > 0.6 * range; };
        if (std::ranges::adjacent_find(cell, is_jump) == cell.end()) continue;
        missed += illumination_[suspects[k]] * (std::reduce(cell.begin(), cell.end()) / samples - middles[k]);
        at_edges += illumination_[suspects[k]] * squared(std::sqrt(cell.back()) - std::sqrt(cell.front()));
    }
    const double error = missed == 0 ? 0 : std::abs(missed) / std::max(total, total + missed);
    if (error <= most) {
        // The errors of many edges cancel in the power, but not in what they diffract.
        constexpr double max_at_edges = 0.2;
        if (at_edges <= max_at_edges * total) return std::nullopt;
        const double fraction = at_edges / total;
        return too_coarse(plane_, where + ": there are too few points of the transverse grid between the hard edges",
                          {2 * fraction / max_at_edges, 2 * fraction / max_at_edges}, fraction);
    }
    // Leave a margin, since the edges may align worse with the next grid.
    const double factor = 2 * error / most;
    return too_coarse(
        plane_,
        fmt::format("{}: the transverse grid moves a hard edge by so much that the power within it is off by {:.2g} %",
                    where, 100 * error),
        {factor, factor}, error);
}

}  // namespace orrery::pulse
