#include "app/analysis/lines.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include <memory>
#include <mutex>
#include "app/analysis/reductions.hpp"
#include "app/analysis/units.hpp"
#include "compute/base/error.hpp"
#include "compute/cpu/row_transform.hpp"

namespace orrery::analysis {
namespace {

using Input = LineFunction::Input;
using Apply = LineFunction::Apply;
using Line = std::vector<double>;

constexpr double turn = 2 * std::numbers::pi;

/// For a function that treats the real and the imaginary part alike.
template <class Change>
Apply on_parts(const Change& change) {
    return [change](Values& line) {
        line.re = change(line.re);
        if (!line.im.empty()) line.im = change(line.im);
    };
}

/// The parabola through the points k - 1, k and k + 1: its slope at k, and half its second derivative.
std::pair<double, double> parabola_at(const Line& at, const Line& f, std::size_t k) {
    const double before = (f[k] - f[k - 1]) / (at[k] - at[k - 1]), after = (f[k + 1] - f[k]) / (at[k + 1] - at[k]),
                 bend = (after - before) / (at[k + 1] - at[k - 1]);
    return {before + bend * (at[k] - at[k - 1]), bend};
}

/// The first of the highest points, or the line's length if it is all NaN.
std::size_t peak_of(const Line& at, const Line& f, double sign) {
    std::size_t peak = f.size();
    for (std::size_t k = 0; k < f.size(); ++k) {
        if (!std::isnan(at[k]) && (peak == f.size() ? !std::isnan(f[k]) : sign * f[k] > sign * f[peak])) peak = k;
    }
    return peak;
}

template <int sign>
Apply place_of_peak(const Input& input) {
    return on_parts([&at = input.at](const Line& f) -> Line {
        const std::size_t k = peak_of(at, f, sign);
        if (k == f.size()) return {NAN};
        if (k == 0 || k + 1 == f.size()) return {at[k]};
        const auto [slope, bend] = parabola_at(at, f, k);
        const double shift = -slope / (2 * bend);
        return {at[k] + (std::isfinite(shift) ? shift : 0)};
    });
}

Apply centroid(const Input& input) {
    return on_parts([&at = input.at, weights = weights_of(input.at, input.axis.is_periodic)](const Line& f) -> Line {
        double total = 0, moment = 0;
        for (std::size_t k = 0; k < f.size(); ++k) {
            if (weights[k] == 0) continue;
            total += weights[k] * f[k];
            moment += weights[k] * f[k] * at[k];
        }
        return {moment / total};
    });
}

/// Between the outermost crossings of half the highest value. NaN if either lies beyond the axis.
Apply fwhm(const Input& input) {
    return on_parts([&at = input.at](const Line& f) -> Line {
        const std::size_t peak = peak_of(at, f, 1);
        if (peak == f.size() || !(f[peak] > 0)) return {NAN};
        double top = f[peak];
        if (peak > 0 && peak + 1 < f.size()) {
            const auto [slope, bend] = parabola_at(at, f, peak);
            if (const double rise = -slope * slope / (4 * bend); std::isfinite(rise)) top += std::min(rise, top / 2);
        }
        std::size_t first = 0, last = f.size() - 1;
        while (!(f[first] > top / 2)) ++first;
        while (!(f[last] > top / 2)) --last;
        if (first == 0 || last + 1 == f.size()) return {NAN};
        const auto crossing = [&](std::size_t a, std::size_t b) {
            return std::lerp(at[a], at[b], (top / 2 - f[a]) / (f[b] - f[a]));
        };
        return {std::abs(crossing(last, last + 1) - crossing(first, first - 1))};
    });
}

/// Of second order, also at the ends.
Apply gradient(const Input& input) {
    return on_parts([&at = input.at](const Line& f) {
        const std::size_t n = f.size();
        Line slopes(n, n > 1 ? (f[1] - f[0]) / (at[1] - at[0]) : NAN);
        for (std::size_t k = 0; k < n && n > 2; ++k) {
            const std::size_t middle = std::clamp<std::size_t>(k, 1, n - 2);
            const auto [slope, bend] = parabola_at(at, f, middle);
            slopes[k] = slope + 2 * bend * (at[k] - at[middle]);
        }
        return slopes;
    });
}

Apply cumulative(const Input& input) {
    return on_parts([&at = input.at](const Line& f) {
        Line sums(f.size());
        for (std::size_t k = 1; k < f.size(); ++k) {
            const double width = std::abs(at[k] - at[k - 1]);
            sums[k] = sums[k - 1] + (std::isfinite(width) ? width * (f[k] + f[k - 1]) / 2 : 0);
        }
        return sums;
    });
}

Apply unwrap(const Input& /*input*/) {
    return on_parts([](Line phases) {
        double before = NAN;
        for (double& phase : phases) {
            if (!std::isfinite(phase)) continue;
            if (!std::isnan(before)) phase -= turn * std::nearbyint((phase - before) / turn);
            before = phase;
        }
        return phases;
    });
}

/// Equal steps, except that a coordinate may repeat, as the time does in a ground stage.
struct EvenAxis {
    EvenAxis(const Line& at, const std::string& name) : places(at.size()) {
        for (std::size_t k = 1; k < at.size(); ++k) places[k] = places[k - 1] + (at[k] != at[k - 1] ? 1 : 0);
        step = at.size() > 1 && places.back() > 0 ? (at.back() - at.front()) / static_cast<double>(places.back()) : 0;
        bool is_even = step != 0;
        for (std::size_t k = 0; k < at.size(); ++k)
            is_even =
                is_even && std::abs(at[k] - at[0] - static_cast<double>(places[k]) * step) <= 1e-3 * std::abs(step);
        if (!is_even)
            throw InputError(fmt::format("`{}` is not evenly spaced, which a Fourier transform needs", name),
                             "Store rows at equal intervals.");
    }

    Indices places;  ///< Of each entry, in steps from the first.
    double step;
};

/// Σ f(a) exp(∓i b a) Δa at the coordinates b of the result, for which Δa Δb = ±2π/n. The inverse divides by 2π. Of
/// repeated coordinates the last counts, and zeros make up the length.
Apply fourier_transform(const Input& input, const Line& to, bool is_inverse) {
    using Number = std::complex<double>;
    const Line& at = input.at;
    const EvenAxis from(at, input.axis.name), onto(to, input.axis.name);
    const double sign = is_inverse ? 1 : -1;
    std::vector<Number> before, after;
    for (std::size_t k = 0; k < at.size(); ++k) {
        before.push_back(std::polar(1.0, sign * to[0] * from.step * static_cast<double>(from.places[k])));
        after.push_back(std::polar(std::abs(from.step) / (is_inverse ? turn : 1), sign * to[k] * at[0]));
    }
    const bool goes_forward = sign * from.step * onto.step < 0;
    const auto product = [](Number a, Number b) {
        return Number(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    };
    return [=, fourier = std::make_shared<cpu::Fourier>(at.size()), values = before](Values& line) mutable {
        line.im.resize(values.size());
        std::fill(values.begin() + static_cast<std::ptrdiff_t>(from.places.back()), values.end(), 0);
        for (std::size_t k = 0; k < values.size(); ++k)
            values[from.places[k]] = product(before[k], {line.re[k], line.im[k]});
        goes_forward ? fourier->forward(values) : fourier->inverse(values);
        for (std::size_t k = 0; k < values.size(); ++k) {
            const Number value = product(after[k], values[onto.places[k]]);
            std::tie(line.re[k], line.im[k]) = std::pair(value.real(), value.imag());
        }
    };
}

class AlongLines : public Expression {
public:
    using Result = LineFunction::Result;

    AlongLines(const LineFunction& function, Operand operand, Axis axis, Operand target)
        : function_(function),
          operand_(std::move(operand)),

          target_(std::move(target)),
          axis_(std::move(axis)) {
        dimensions = operand_->dimensions;
        is_complex = operand_->is_complex || target_;
        units = function.result == Result::coordinate ? axis_.units() : operand_->units;
        if (function.axis_power != 0) units = product_of_units(units, axis_.units(), function.axis_power);
        if (target_) dimensions[axis_.dimension].scale = target_->dimensions[0].scale;
        if (!keeps_axis()) dimensions.erase(dimensions.begin() + static_cast<std::ptrdiff_t>(axis_.dimension));
    }

    [[nodiscard]] Values read(const Slab& slab) const override {
        const std::size_t d = axis_.dimension, length = operand_->dimensions[d].extent;
        Slab wanted = slab;
        if (!keeps_axis()) wanted.insert(wanted.begin() + static_cast<std::ptrdiff_t>(d), Slice());
        const Indices strides = strides_of(shape_of(wanted));
        const Slice part = std::exchange(wanted[d], {0, length});
        const std::size_t count = count_of(shape_of(slab));
        Values results{Line(count, NAN), Line(is_complex ? count : 0, NAN)};
        std::unique_ptr<Worker> worker = take_worker();
        const auto take_block = [&](const Slab& block) {
            std::size_t first = 0;
            for (std::size_t k = 0; k < block.size(); ++k) first += (block[k].first - wanted[k].first) * strides[k];
            if (block != worker->block) compute_lines(block, *worker);
            auto line = worker->lines.begin();
            Shape others = shape_of(block);
            others[d] = 1;
            others.push_back(1);
            for_each_row(others, strides, [&](std::size_t /*number*/, std::size_t offset) {
                for (std::size_t k = 0; k < part.count; ++k) {
                    results.re[first + offset + k * strides[d]] = line->re[part.first + k];
                    if (is_complex) results.im[first + offset + k * strides[d]] = line->im[part.first + k];
                }
                ++line;
            });
        };
        for_each_block(wanted, take_block, d);
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(worker));
        return results;
    }

private:
    /// What one thread needs.
    struct Worker {
        Line at;
        Apply apply;
        Slab block;  ///< The latest, since a long line is read in parts.
        std::vector<Values> lines;
    };

    [[nodiscard]] bool keeps_axis() const { return function_.result == Result::line || target_; }

    std::unique_ptr<Worker> take_worker() const {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) return std::make_unique<Worker>();
        std::unique_ptr<Worker> worker = std::move(idle_.back());
        idle_.pop_back();
        return worker;
    }

    void compute_lines(const Slab& block, Worker& worker) const {
        const std::size_t d = axis_.dimension;
        if (!worker.apply) {
            worker.at = axis_.values(block[d].count);
            const Input input{axis_, worker.at};
            worker.apply = target_ ? fourier_transform(input, target_->read_all().re,
                                                       function_.result == Result::inverse_transform)
                                   : function_.prepare(input);
        }
        const Values values = operand_->read(block);
        Shape others = shape_of(block);
        const Indices strides = strides_of(others);
        others[d] = 1;
        others.push_back(1);
        worker.lines.clear();
        for_each_row(others, strides, [&](std::size_t /*number*/, std::size_t offset) {
            worker.apply(worker.lines.emplace_back(gathered(values, offset, {block[d].count}, {strides[d]})));
        });
        worker.block = block;
    }

    const LineFunction& function_;
    Operand operand_, target_;
    Axis axis_;
    mutable std::mutex mutex_;
    mutable std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace

const std::map<std::string, LineFunction>& line_functions() {
    using enum LineFunction::Result;
    static const std::map<std::string, LineFunction> functions{{"argmax", {coordinate, true, 0, place_of_peak<1>}},
                                                               {"argmin", {coordinate, true, 0, place_of_peak<-1>}},
                                                               {"centroid", {coordinate, true, 0, centroid}},
                                                               {"fwhm", {coordinate, true, 0, fwhm}},

                                                               {"gradient", {line, false, -1, gradient}},
                                                               {"cumulative", {line, false, 1, cumulative}},
                                                               {"unwrap", {line, true, 0, unwrap}},
                                                               {"fft", {transform, false, 1, nullptr}},
                                                               {"ifft", {inverse_transform, false, 1, nullptr}}};
    return functions;
}

Operand conjugate_of(const Operand& coordinates, const std::string& name) {
    Dimension dimension = coordinates->dimensions[0];
    dimension.scale = name + std::string(conjugate_suffix);
    return cached(computed({dimension}, false, product_of_units("1", coordinates->units, -1), [=](const Slab& slab) {
        const auto count = static_cast<double>(dimension.extent);
        const double step = turn / (count * std::abs(EvenAxis(coordinates->read_all().re, name).step));
        Values frequencies;
        for (std::size_t k = 0; k < slab[0].count; ++k)
            frequencies.re.push_back(step * (static_cast<double>(slab[0].at(k)) - std::floor(count / 2)));
        return frequencies;
    }));
}

Operand along_lines(const LineFunction& function, const Operand& operand, const Axis& axis, const Operand& target) {
    return std::make_shared<AlongLines>(function, operand, axis, target);
}

}  // namespace orrery::analysis
