#include "models/custom_kernel/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compute/cpu/elementwise.hpp"
#include "models/data/magnitude.hpp"

namespace orrery::custom_kernel {
namespace {

using Kind = Operand::Kind;
using Elements = std::vector<std::size_t>;
using Values = std::vector<double>;

/// Returns the given elements of an array.
using Read = std::function<Values(std::size_t array, const Elements& elements)>;

constexpr double tolerance = 0.01;

/// Spaces the samples by the golden ratio, so that they cannot alias with a periodic pattern in the array.
Elements sample_of(const NamedArray& array) {
    Elements elements(std::min<std::size_t>(array.size(), 1024));
    std::iota(elements.begin(), elements.end(), 0);
    if (elements.size() == array.size()) return elements;
    for (std::size_t& element : elements)
        element = static_cast<std::size_t>(std::fmod(static_cast<double>(element) * std::numbers::phi, 1) *
                                           static_cast<double>(array.size()));
    return elements;
}

/// The values at these elements of each operand that the rule uses.
std::vector<Values> operands_at(const UpdateRule& rule, const NamedArray& array, const Elements& elements,
                                const Read& read, std::size_t step) {
    std::vector<Values> operands(rule.operands.size());
    for (const Real& node : in_order(std::array{rule.value})) {
        if (node->op != Op::input) continue;
        const Operand& operand = rule.operands[static_cast<std::size_t>(node->slot)];
        const std::size_t stride = array.stride(operand.axis), extent = array.shape[operand.axis];
        const std::size_t turn = operand.kind == Kind::after ? 1 : operand.kind == Kind::before ? extent - 1 : 0;
        Values& values = operands[static_cast<std::size_t>(node->slot)];
        Elements sources;
        for (const std::size_t element : elements) {
            const std::size_t index = element / stride % extent;
            values.push_back(static_cast<double>(operand.kind == Kind::index ? index : step));
            sources.push_back(element - index * stride + (index + turn) % extent * stride);
        }
        if (operand.kind != Kind::index && operand.kind != Kind::step_number) values = read(operand.array, sources);
    }
    return operands;
}

Values evaluate(const UpdateRule& rule, const std::vector<Values>& operands, std::size_t count, Precision precision) {
    return cpu::evaluate_elementwise(std::array{rule.value}, operands, count, precision)[0];
}

double largest_finite(const Values& values) {
    double largest = 0;
    for (const double value : values) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    return largest;
}

/// The RMS error, so that a rare element on the other side of a threshold has little weight.
double error_of(const Values& got, const Values& wanted, double scale) {
    double sum = 0;
    for (std::size_t j = 0; j < got.size(); ++j) {
        if (!std::isfinite(wanted[j]) || got[j] == wanted[j]) continue;
        sum += std::isfinite(got[j]) ? std::pow((got[j] - wanted[j]) / scale, 2) : HUGE_VAL;
    }
    return std::sqrt(sum / static_cast<double>(got.size()));
}

std::string key_of(const Setup& setup, std::size_t array) {
    const bool has_rule = std::ranges::count(setup.rules, array, &UpdateRule::array) > 0;
    return has_rule ? "setup.formula." + setup.arrays[array].name : fmt::format("setup.array.{}", array);
}

Violation float32_violation(std::string key, std::string cause, double error) {
    return {Check::precision, std::move(key),
            std::move(cause), "Use float64, or choose units in which the values are closer to 1.",
            use_float64(),    error};
}

/// A rule's results on a sample of the elements, computed in both precisions from the same operands.
struct PrecisionSample {
    PrecisionSample(const Setup& setup, const UpdateRule& rule, const Elements& elements, const Read& read,
                    std::size_t step) {
        const auto operands = operands_at(rule, setup.arrays[rule.array], elements, read, step);
        got = evaluate(rule, operands, elements.size(), Precision::float32);
        wanted = evaluate(rule, operands, elements.size(), Precision::float64);
    }

    [[nodiscard]] std::optional<Violation> to_violation(const std::string& key, double scale, std::size_t step) const {
        const double error = error_of(got, wanted, std::max(scale, largest_finite(wanted)));
        if (!(error > tolerance)) return std::nullopt;
        const std::string amount = std::isfinite(error) ? fmt::format("is {:.2g} % off", 100 * error) : "overflows";
        return float32_violation(
            key, fmt::format("in float32 step {} {}, on values up to {:.2g}", step + 1, amount, largest_finite(wanted)),
            error);
    }

    Values got, wanted;
};

/// The error accumulated over all steps, if the first step's change is so small that float32 loses much of it.
double lost_to_rounding(const PrecisionSample& sample, const Values& before, std::size_t steps) {
    Values changes(before.size());
    std::ranges::transform(sample.wanted, before, changes.begin(), std::minus());
    const double change = largest_finite(changes), size = largest_finite(before);
    // A change below the first limit is itself rounding noise, as in a steady state.
    if (change <= 64 * epsilon(Precision::float64) * size || change > 8 * epsilon(Precision::float32) * size) return 0;
    Values kept(before.size());
    std::ranges::transform(sample.got, before, kept.begin(),
                           [](double now, double then) { return now - static_cast<float>(then); });
    return error_of(kept, changes, size) * static_cast<double>(steps);
}

struct Extremes {
    std::optional<std::size_t> nan, infinity;  ///< The index of the first of each.
    std::size_t peak = 0;
    double largest = 0;  ///< Over the finite values.
};

template <class T>
Extremes extremes_of(std::span<const T> values) {
    Extremes found;
    // Only the checks of float32 ask where the peak is.
    if constexpr (std::is_same_v<T, double>) {
        if (const double largest = largest_magnitude(values); !std::isnan(largest)) return {.largest = largest};
    }
    for (std::size_t j = 0; j < values.size(); ++j) {
        if (std::abs(values[j]) <= found.largest) continue;
        if (std::isfinite(values[j])) {
            found.peak = j;
            found.largest = std::abs(values[j]);
        } else if (auto& first = std::isnan(values[j]) ? found.nan : found.infinity; !first) {
            first = j;
        }
    }
    return found;
}

Extremes extremes_of(std::span<const std::byte> values, Precision precision) {
    return with_real_type(precision, [&]<class T>(T) {
        return extremes_of(std::span(reinterpret_cast<const T*>(values.data()), values.size() / sizeof(T)));
    });
}

/// Reads float32 arrays. The state must outlive the function.
Read reader_of(const StateView& state) {
    return [&state](std::size_t array, const Elements& elements) {
        Values values;
        for (const std::size_t element : elements)
            values.push_back(reinterpret_cast<const float*>(state[array].data())[element]);
        return values;
    };
}

}  // namespace

std::vector<Violation> check_first_step_in_float32(const Setup& setup) {
    const Read read = [&](std::size_t number, const Elements& elements) {
        const NamedArray& array = setup.arrays[number];
        if (!array.data)
            return evaluate(array.fill, operands_at(array.fill, array, elements, {}, 0), elements.size(),
                            Precision::float64);
        Values values;
        for (const std::size_t element : elements) values.push_back((*array.data)[element].real());
        return values;
    };
    std::vector<Violation> found;
    if (std::ranges::any_of(setup.arrays, [](const NamedArray& array) { return array.on_device != nullptr; }))
        return found;
    for (std::size_t k = 0; k < setup.arrays.size(); ++k) {
        const NamedArray& array = setup.arrays[k];
        const double size = array.data ? extremes_of(array.data->bytes, array.data_precision()).largest
                                       : largest_finite(read(k, sample_of(array)));
        if (size == 0 || std::isnormal(static_cast<float>(size))) continue;
        found.push_back(
            float32_violation(fmt::format("setup.array.{}", k),
                              fmt::format("float32 cannot hold `{}`, whose values reach {:.2g}", array.name, size), 1));
    }
    for (const UpdateRule& rule : setup.rules) {
        const Elements elements = sample_of(setup.arrays[rule.array]);
        const PrecisionSample sample(setup, rule, elements, read, 0);
        const std::string key = key_of(setup, rule.array);
        if (auto violation = sample.to_violation(key, 0, 0)) found.push_back(std::move(*violation));
        if (const double lost = lost_to_rounding(sample, read(rule.array, elements), setup.steps); lost > tolerance)
            found.push_back(float32_violation(
                key,
                fmt::format("a step changes the values by less than float32 resolves, which would lose {:.2g} % in all",
                            100 * lost),
                lost));
    }
    return found;
}

void Monitor::begin(const StateView& first) {
    for (std::size_t k = 0; k < setup_.arrays.size(); ++k) {
        const Extremes found = extremes_of(first[k], precision_);
        history.largest[k] = found.largest;
        history.gaps.nan = history.gaps.nan || found.nan || found.infinity;
        history.gaps.infinity = history.gaps.infinity || found.infinity;
    }
    if (precision_ != Precision::float32) return;
    // An array such as a residual starts at 0, and may have decayed to rounding noise again by the first check.
    for (const UpdateRule& rule : setup_.rules) {
        const PrecisionSample first_step(setup_, rule, sample_of(setup_.arrays[rule.array]), reader_of(first), 0);
        history.largest[rule.array] = std::max(history.largest[rule.array], largest_finite(first_step.wanted));
    }
}

std::vector<Violation> Monitor::check(const StateView& state, std::size_t step) {
    std::vector<Violation> found;
    Elements peaks;
    for (std::size_t k = 0; k < setup_.arrays.size(); ++k) {
        const Extremes extremes = extremes_of(state[k], precision_);
        history.largest[k] = std::max(history.largest[k], extremes.largest);
        peaks.push_back(extremes.peak);
        const auto place = extremes.infinity && !history.gaps.infinity ? extremes.infinity
                           : history.gaps.nan                          ? std::nullopt
                                                                       : extremes.nan;
        if (!place) continue;
        found.push_back(
            {Check::range, key_of(setup_, k),
             fmt::format("`{}` is not finite after step {}: element {} is {}", setup_.arrays[k].name, step, *place,
                         place == extremes.nan ? "NaN" : "infinite"),
             fmt::format("Look for an unstable step, a division by 0, or the root or logarithm of a negative number{}.",
                         precision_ == Precision::float32 ? "; also, float32 overflows at 3.4e38" : "")});
    }
    if (precision_ != Precision::float32 || step == setup_.steps) return found;

    const Read read = reader_of(state);
    for (const UpdateRule& rule : setup_.rules) {
        Elements elements = sample_of(setup_.arrays[rule.array]);
        elements.push_back(peaks[rule.array]);
        if (auto violation = PrecisionSample(setup_, rule, elements, read, step)
                                 .to_violation(key_of(setup_, rule.array), history.largest[rule.array], step))
            found.push_back(std::move(*violation));
    }
    return found;
}

}  // namespace orrery::custom_kernel
