#include "models/gross_pitaevskii/checks/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "models/gross_pitaevskii/checks/lines.hpp"

namespace orrery::gp {
namespace {

using std::numbers::pi;

double square(std::complex<double> value) {
    return value.real() * value.real() + value.imag() * value.imag();
}

/// The result for one number of points. `is_ample` means resolved with a margin.
struct Assessment {
    Sampling sampling;
    bool is_ample;
};

Sampling with_factor(std::size_t points, const std::function<Assessment(std::size_t)>& assess, bool wants_factor) {
    const Assessment first = assess(1);
    Sampling sampling = first.sampling;
    if (first.is_ample || (!wants_factor && !sampling.is_aliased)) return sampling;
    for (sampling.factor = 2; points * sampling.factor <= 1U << 17U; sampling.factor *= 2) {
        if (assess(sampling.factor).is_ample) return sampling;
    }
    sampling.factor = 0;
    return sampling;
}

Assessment assess_state(const Box& box, std::size_t axis, const Vector& state, double noise, std::size_t factor) {
    constexpr std::size_t finer = 4;
    const std::size_t n = box.points[axis] * factor, count = finer * n;
    const Lines lines(box, axis, dependence_of(state), (1U << 15U) / count);
    // Offset from the grid points, where jumps and singularities tend to lie.
    const double spacing = 1 / static_cast<double>(finer * factor), first = 0.382 * spacing, nudge = 1e-4 * spacing;
    Assessment assessment{.is_ample = true};
    std::vector<std::vector<double>> powers;
    std::vector<double> turns;
    double all = 0;
    for (const Complex& component : state) {
        if ((component.dependence() >> axis & 1U) == 0) continue;
        Numbers values = lines.sample_with_data(component, {count, first, spacing});
        const Numbers nudged = lines.sample_with_data(component, {count, first + nudge, spacing});
        double norm = 0, change = 0;
        for (std::size_t j = 0; j < values.size(); ++j) {
            if (!std::isfinite(square(values[j]) + square(nudged[j]))) {
                values[j] = 0;
                continue;
            }
            norm += square(values[j]);
            change += std::min(square(nudged[j] - values[j]), 1e-2 * square(values[j]));  // A jump counts for little.
        }
        // A wave that even these samples alias is detected by its slope, here in radians per cell.
        turns.push_back(std::sqrt(change / norm) / (nudge * static_cast<double>(factor)));
        powers.push_back(power_by_mode(values, count));
        all += power_between(powers.back(), -1);
    }
    for (std::size_t c = 0; c < powers.size(); ++c) {
        const double whole = std::max(power_between(powers[c], -1), 1e-4 * all), top = static_cast<double>(n) / 2;
        if (whole == 0) continue;
        const auto fraction = [&](double from, double to) {
            return power_between(powers[c], from * top, to * top) / whole;
        };
        const double beyond = turns[c] > 2 * pi ? fraction(-1, finer) : fraction(1, finer);
        const bool is_tail = fraction(1, 2) <= fraction(0.5, 1) && fraction(2, 3) <= fraction(1, 2) &&
                             fraction(2, 3) > 0.08 * fraction(1, 2) && fraction(3, 4) <= 1.3 * fraction(2, 3) &&
                             beyond < 2e-2;
        assessment.sampling.has_jump |= is_tail && beyond > 1e-8;
        if (!is_tail && beyond > 3e-5 + 2 * noise) {
            assessment.sampling.is_aliased = true;
            assessment.sampling.missed = std::max(assessment.sampling.missed, beyond);
        }
        assessment.is_ample &= is_tail ? beyond < 1e-3 : std::max(beyond, fraction(0.75, finer)) < 1e-7 + 2 * noise;
    }
    return assessment;
}

/// A term's statistics in each cell along the axis, averaged over the lines.
struct Cells {
    std::vector<double> mean, missed;        ///< The cell average, and its error when taken from the grid points.
    std::vector<double> variation, stepped;  ///< The total variation, and the part seen at the grid points.
    bool has_jump = false;
};

Cells cells_of(const Lines& lines, const Real& term, std::size_t n, std::size_t finer, double cell) {
    const double spacing = cell / static_cast<double>(finer), weight = 1 / static_cast<double>(lines.count());
    const Numbers at_points = lines.sample(term, {n, 0, cell});
    const Numbers between = lines.sample(term, {n * finer, (spacing - cell) / 2, spacing});
    const std::vector<double> zeros(n);
    Cells cells{zeros, zeros, zeros, zeros};
    double largest = 0, sharpest = 0;
    for (std::size_t line = 0; line < lines.count(); ++line) {
        const auto rise = [&](std::size_t j) {
            return j >= 1 && j < n ? std::abs((at_points[line * n + j] - at_points[line * n + j - 1]).real()) : 0;
        };
        for (std::size_t j = 1; j < n; ++j) {  // Half of the first cell is outside the box.
            double mean = 0, variation = 0;
            for (std::size_t q = (line * n + j) * finer; q < (line * n + j + 1) * finer; ++q) {
                mean += between[q].real() / static_cast<double>(finer);
                variation += j > 1 ? std::abs((between[q] - between[q - 1]).real()) : 0;
            }
            if (!std::isfinite(variation + mean + rise(j))) continue;
            cells.mean[j] += weight * mean;
            // The mean of a smooth term differs from its value by a 24th of its second difference.
            const auto* point = &at_points[line * n + j];
            const double missed = j + 1 < n ? mean - (point[-1] + 22.0 * point[0] + point[1]).real() / 24 : 0;
            cells.missed[j] += std::isfinite(missed) ? weight * missed : 0;
            cells.variation[j] += weight * variation;
            cells.stepped[j] += weight * rise(j);
            largest = std::max(largest, rise(j));
            if (j > 1 && j + 1 < n && rise(j) > 2 * (rise(j - 1) + rise(j + 1))) sharpest = std::max(sharpest, rise(j));
        }
    }
    cells.mean[0] = cells.mean[1];
    cells.has_jump = sharpest > 0.1 * largest;
    return cells;
}

/// The entries up to `reach` from entry j. Indices are clamped at the ends.
std::vector<double> around(const std::vector<double>& values, std::size_t j, std::size_t reach) {
    std::vector<double> near;
    for (std::size_t k = j; k <= j + 2 * reach; ++k)
        near.push_back(values[std::clamp(k, reach, values.size() + reach - 1) - reach]);
    return near;
}

/// The areas above the lowest value and below the highest: those of a barrier and of a well.
std::pair<double, double> areas_of(const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    const auto count = static_cast<double>(values.size());
    return std::minmax({total(values) - count * least, count * most - total(values)});
}

/// The largest relative error in the area of a feature.
double missed_area(const Cells& cells, double negligible) {
    constexpr std::size_t reach = 12;
    std::vector<std::pair<double, double>> windows;
    double largest = 0, worst = 0;
    for (std::size_t j = 0; j < cells.mean.size(); j += 2) {
        const auto missed = around(cells.missed, j, reach);
        double sum = 0;
        for (std::size_t k = 0; k < missed.size(); ++k) {
            const bool is_inside = j + k >= reach && j + k < cells.mean.size() + reach;
            sum += is_inside ? missed[k] * (1 - std::abs(static_cast<double>(k) - reach) / (reach + 1)) : 0;
        }
        // The areas of an oblique wave cancel from line to line.
        const double area =
            std::max(areas_of(around(cells.mean, j, 2 * reach)).first, total(around(cells.stepped, j, reach)) / 2);
        windows.emplace_back(std::abs(sum), area);
        largest = std::max({largest, windows.back().second, std::abs(sum)});
    }
    for (const auto& [missed, area] : windows) {
        if (missed > negligible) worst = std::max(worst, missed / std::max({area, missed, 2e-2 * largest}));
    }
    return worst;
}

/// The largest fraction of the local total variation that the grid points miss.
double missed_variation(const Cells& cells, double negligible) {
    constexpr std::size_t reach = 6;
    const double largest = std::ranges::max(cells.variation);
    double worst = 0;
    for (std::size_t j = 0; j < cells.mean.size(); j += 2) {
        const double all = total(around(cells.variation, j, reach)), seen = total(around(cells.stepped, j, reach + 1));
        if (all - seen > std::max(negligible, 0.05 * largest)) worst = std::max(worst, 1 - seen / all);
    }
    return worst;
}

Assessment assess_term(const Box& box, std::size_t axis, const Real& term, double negligible, std::size_t factor) {
    const std::size_t n = box.points[axis] * factor;
    const bool is_one_line = (term->dependence & on_space) == 1U << axis;
    const std::size_t finer = is_one_line ? std::clamp<std::size_t>((1U << 14U) / n, 4, 64) : 4;
    const Lines lines(box, axis, term->dependence, (1U << 18U) / (n * finer));
    const Cells cells = cells_of(lines, term, n, finer, 1 / static_cast<double>(factor));
    const auto [least, most] = std::ranges::minmax(cells.mean);
    negligible = std::max(negligible, 1e-10 * std::max(most, -least));

    // A wall may lie half a cell from where the points put it, which is 2 % of the area in the window.
    const double allowed_area = cells.has_jump ? (lines.are_all() ? 0.03 : 0.15) : 0.01;
    const double area = missed_area(cells, negligible), variation = missed_variation(cells, negligible);
    // Between hard walls the energy levels scale as the inverse square of the width.
    const double shift = std::abs(total(cells.missed));
    const double width = cells.has_jump && is_one_line && shift > negligible ? shift / areas_of(cells.mean).second : 0;
    const bool is_aliased = area > allowed_area || variation > 0.31 || width > 0.01;
    const std::size_t points_for_walls = std::array<std::size_t, 3>{1024, 256, 64}[box.axes() - 1];
    return {{is_aliased, cells.has_jump, std::max({area, variation > 0.31 ? variation : 0, width})},
            !is_aliased && (cells.has_jump ? n >= points_for_walls : area < 0.003 && variation < 0.1)};
}

}  // namespace

Sampling sampling_of_state(const Box& box, std::size_t axis, const Vector& state, bool wants_factor, double noise) {
    const auto assess = [&](std::size_t factor) { return assess_state(box, axis, state, noise, factor); };
    return with_factor(box.points[axis], assess, wants_factor);
}

Sampling sampling_of_term(const Box& box, std::size_t axis, const Real& term, bool wants_factor, double negligible) {
    const auto assess = [&](std::size_t factor) { return assess_term(box, axis, term, negligible, factor); };
    return with_factor(box.points[axis], assess, wants_factor);
}

bool has_flat_tail(const Box& box, std::size_t axis, const Vector& state) {
    const std::size_t n = box.points[axis];
    const Lines lines(box, axis, on_space, (1U << 14U) / n);
    const double top = static_cast<double>(n) / 2;
    double inner = 0, outer = 0;
    for (const Complex& component : state) {
        const auto power = power_by_mode(lines.sample_with_data(component, {n}), n);
        inner += power_between(power, 0.5 * top, 0.75 * top);
        outer += power_between(power, 0.75 * top);
    }
    return outer > 0.4 * inner && outer < 3 * inner;
}

double range_of(const Box& box, std::size_t axis, const Vector& formula) {
    const std::size_t n = std::min<std::size_t>(box.points[axis], 256);
    const Lines lines(box, axis, dependence_of(formula), 16);
    double widest = 0;
    for (const Real& part : parts_of(formula)) {
        if ((part->dependence & on_space) == 0) continue;
        const Numbers values = lines.sample(part, {n, 0, box.extent(axis) / static_cast<double>(n)});
        const auto [least, most] = std::ranges::minmax(values, {}, [](const auto& value) { return value.real(); });
        widest = std::fmax(widest, (most - least).real());
    }
    return widest;
}

Mismatch mismatch_across(const Box& box, std::size_t axis, const Vector& formula) {
    const Lines lines(box, axis, dependence_of(formula), 1024);
    // Also beside the face, where a formula that is even about the middle of the box shows its kink.
    const double beside = box.extent(axis) / 64;
    Mismatch mismatch;
    double difference = 0, size = 0;
    for (const Complex& entry : formula) {
        if ((entry.dependence() >> axis & 1U) == 0) continue;
        const Numbers first = lines.sample(entry, {2, -beside, 2 * beside});
        const Numbers next = lines.sample(entry, {2, box.extent(axis) - beside, 2 * beside});
        for (std::size_t j = 0; j < first.size(); ++j) {
            const double apart = square(next[j] - first[j]);
            if (!std::isfinite(apart)) return {HUGE_VAL, HUGE_VAL};
            mismatch.largest = std::max(mismatch.largest, std::sqrt(apart));
            difference += apart;
            size += (square(first[j]) + square(next[j])) / 2;
        }
    }
    mismatch.relative = difference == 0 ? 0 : std::sqrt(difference / size);
    return mismatch;
}

}  // namespace orrery::gp
