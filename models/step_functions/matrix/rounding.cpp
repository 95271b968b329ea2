#include "models/step_functions/matrix/rounding.hpp"

#include <fmt/format.h>

#include <bit>

#include "compute/cpu/threads.hpp"
#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {
namespace {

/// Rounds to the significand of float32 but keeps the exponent, since `Scaling` handles the range.
double with_24_bits(double number) {
    constexpr std::uint64_t last_bit = std::uint64_t{1} << 29U;
    return std::bit_cast<double>((std::bit_cast<std::uint64_t>(number) + last_bit / 2) & ~(last_bit - 1));
}

struct SampledEntry {
    std::size_t row = 0, column = 0;
    double row_peak = 0, column_peak = 0;
    double exact = 0, rounded = 0;
    double size = 0;  ///< The scale of the error. It differs from `exact` if the terms of an inner product cancel.
};

/// An interval on which two functions are constant.
struct Piece {
    double width, f, g;
};

/// Computes entries on the host, exactly and with float32 rounding. Not thread-safe.
class EntryEvaluator {
public:
    EntryEvaluator(const Setup& setup, double origin) : setup_(setup), origin_(origin) {}

    void fill(SampledEntry& entry) {
        merge(setup_.functions.collection()[entry.row], setup_.columns().collection()[entry.column]);
        entry.exact = entry_of(exact_);
        entry.rounded = static_cast<float>(entry_of(rounded_));
        entry.size = setup_.is_inner_product() ? 0 : entry.exact;
        if (!setup_.is_inner_product()) return;
        for (const auto& [width, f, g] : exact_) entry.size += width * std::abs(f * g);
    }

private:
    void merge(const Function& first, const Function& second) {
        for (const auto& [function, steps] : {std::pair{&first, &of_f_}, {&second, &of_g_}}) {
            steps->clear();
            function->for_each_step_in(setup_.domain,
                                       [to = steps](double time, double value) { to->push_back({time, value}); });
            steps->push_back({HUGE_VAL, 0});
        }
        exact_.clear();
        rounded_.clear();
        double f = 0, g = 0, since = std::min(of_f_[0].time, of_g_[0].time);
        for (std::size_t i = 0, j = 0; i + j + 2 < of_f_.size() + of_g_.size();) {
            const double time = std::min(of_f_[i].time, of_g_[j].time);
            if (time > since) {
                exact_.push_back({time - since, f, g});
                // The maximum norm depends only on the order of the times, which rounding preserves.
                rounded_.push_back({is_largest() ? 1 : with_24_bits(time - origin_) - with_24_bits(since - origin_),
                                    with_24_bits(f), with_24_bits(g)});
            }
            if (of_f_[i].time == time) f = of_f_[i++].value;
            if (of_g_[j].time == time) g = of_g_[j++].value;
            since = time;
        }
        if (setup_.is_inner_product() ? f == 0 || g == 0 : f == g) return;
        // The tails are not rounded.
        exact_.push_back({is_largest() ? 1 : setup_.domain.end - since, f, g});
        rounded_.push_back(exact_.back());
    }

    [[nodiscard]] bool is_largest() const { return std::isinf(setup_.p) && !setup_.is_inner_product(); }

    [[nodiscard]] double entry_of(const std::vector<Piece>& pieces) const {
        const double p = setup_.p;
        double sum = 0, peak = 0;
        if (setup_.is_inner_product() || p == 1) {
            const bool is_product = setup_.is_inner_product();
            for (const auto& [width, f, g] : pieces) sum += width * (is_product ? f * g : std::abs(f - g));
            return sum;
        }
        for (const auto& [width, f, g] : pieces) peak = width > 0 ? std::max(peak, std::abs(f - g)) : peak;
        if (peak == 0 || std::isinf(p)) return peak;
        for (const auto& [width, f, g] : pieces) {
            const double height = std::abs(f - g) / peak;
            if (width > 0) sum += width * (p == 2 ? height * height : std::pow(height, p));
        }
        return peak * std::pow(sum, 1 / p);
    }

    const Setup& setup_;
    double origin_;
    std::vector<Step> of_f_, of_g_;
    std::vector<Piece> exact_, rounded_;
};

/// Whether a bound shows that rounding changes an entry by less than 1 %, which usually takes only its first steps.
///
/// Scale the terms to at most 1, and let S be their integral, T the last time after the origin, and N the breakpoints.
/// Rounding moves a breakpoint by up to 2⁻²⁴ T and a term by up to about 2⁻²⁴ max(p, 2), so it changes S by less than
/// 2⁻²⁴ T (N + p + 2). It is enough that a part of S exceeds that 128 times.
bool is_clearly_resolved(const Setup& setup, const SampledEntry& entry, double origin) {
    const Function f = setup.functions.collection()[entry.row].within(setup.domain),
                   g = setup.columns().collection()[entry.column].within(setup.domain);
    const bool is_product = setup.is_inner_product();
    const double p = is_product ? 1 : setup.p;
    if (f.times.empty() || g.times.empty() || p > 1000) return false;
    const double f_peak = entry.row_peak, g_peak = entry.column_peak,
                 length = std::max(f.times.back(), g.times.back()) - origin;
    const auto is_ordinary = [](double size) { return size > 1e-9 && size < 1e9; };  // No entry leaves float32's range.
    if (!is_ordinary(f_peak) || !is_ordinary(g_peak) || !is_ordinary(length) ||
        !(std::isinf(setup.domain.end) || is_ordinary(setup.domain.end - origin)))
        return false;

    const double enough = 0x1p-17 * length * (static_cast<double>(f.times.size() + g.times.size()) + p + 2),
                 scale = 1 / (is_product ? f_peak * g_peak : f_peak + g_peak);
    double sum = 0, since = origin, a = 0, b = 0;
    for (std::size_t i = 0, j = 0; sum < enough;) {
        if (i == f.times.size() && j == g.times.size()) return false;
        const bool is_of_f = j == g.times.size() || (i < f.times.size() && f.times[i] <= g.times[j]);
        const double time = std::max(is_of_f ? f.times[i] : g.times[j], origin),
                     height = std::abs(is_product ? a * b : a - b) * scale;
        sum += (time - since) * (p == 1 ? height : (p == 2 ? height * height : std::pow(height, p)));
        since = time;
        (is_of_f ? a : b) = is_of_f ? f.values[i++] : g.values[j++];
    }
    return true;
}

/// From the first breakpoint within the domain to the last.
Domain extent_of(const Setup& setup) {
    Domain extent{HUGE_VAL, -HUGE_VAL};
    for (const Sources* side : {&setup.functions, &setup.columns()}) {
        for (std::size_t k = 0; k < side->collection().size(); ++k) {
            const Function function = side->collection()[k];
            if (const auto times = function.within({setup.domain.start}).times; !times.empty())
                extent.start = std::min(extent.start, std::max(times.front(), setup.domain.start));
            if (!function.times.empty()) extent.end = std::max(extent.end, function.times.back());
        }
    }
    extent.end = std::min(extent.end, setup.domain.end);
    return extent;
}

/// Float32 changes a difference by 1 % only if the difference is below this fraction of the operands.
constexpr double close = 1e-5;

struct Outline {
    double norm;  ///< In L1.
    std::size_t index;
    double peak;
    bool has_narrow_step;

    bool operator<(const Outline& other) const { return std::pair(norm, index) < std::pair(other.norm, other.index); }
};

/// Sorted by norm.
std::vector<Outline> outlines_of(const Collection& functions, Domain extent, Domain domain) {
    const auto is_narrow = [&](double from, double to) { return to - from < close * (to - extent.start); };
    std::vector<Outline> all(functions.size());
    cpu::parallel_for(all.size(), functions.times.size(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t k = first; k < end; ++k) {
            const Function function = functions[k];
            all[k] = {function.norm(1, extent), k, function.within(domain).peak(),
                      std::ranges::adjacent_find(function.times, is_narrow) != function.times.end()};
        }
    });
    std::sort(all.begin(), all.end());
    return all;
}

std::vector<SampledEntry> entries_to_check(const Setup& setup, Domain extent) {
    const auto rows = outlines_of(setup.functions.collection(), extent, setup.domain),
               columns = setup.against ? outlines_of(setup.against->collection(), extent, setup.domain) : rows;
    const auto entry = [](const Outline& row, const Outline& column) {
        return SampledEntry{row.index, column.index, row.peak, column.peak};
    };
    // The largest entries, which may overflow.
    std::vector entries{entry(rows.back(), columns.back()), entry(rows.back(), columns.front()),
                        entry(rows.front(), columns.back())};
    const auto add = [&](const std::vector<Outline>& own, const std::vector<Outline>& others, bool own_are_rows) {
        constexpr std::size_t samples = 256;
        const std::size_t stride = divide_up(own.size(), samples);
        auto next = others.begin();
        for (std::size_t k = 0; k < own.size(); ++k) {
            while (next + 1 != others.end() && !(own[k] < *next)) ++next;
            if (k % stride == 0 || std::abs(next->norm - own[k].norm) < close * own[k].norm || own[k].has_narrow_step)
                entries.push_back(own_are_rows ? entry(own[k], *next) : entry(*next, own[k]));
        }
    };
    add(rows, columns, true);
    if (!setup.is_symmetric()) add(columns, rows, false);
    return entries;
}

}  // namespace

std::optional<Violation> float32_violation(const Setup& setup) {
    const Domain extent = extent_of(setup);
    std::vector<SampledEntry> entries = entries_to_check(setup, extent);
    const auto evaluate = [&](bool skips_clear_ones) {
        cpu::parallel_for(entries.size(), 8 * setup.functions.collection().times.size(),
                          [&](std::size_t first, std::size_t end, std::size_t) {
                              EntryEvaluator evaluator(setup, extent.start);
                              for (SampledEntry& entry : std::span(entries).subspan(first, end - first)) {
                                  if (!skips_clear_ones || !is_clearly_resolved(setup, entry, extent.start))
                                      evaluator.fill(entry);
                              }
                          });
    };
    // The size of a clear entry matters only for excusing another.
    evaluate(true);
    const auto is_off = [](const SampledEntry& entry) {
        return std::isfinite(entry.size) && !(std::abs(entry.rounded - entry.exact) <= 0.01 * entry.size);
    };
    if (std::ranges::none_of(entries, is_off)) return std::nullopt;
    evaluate(false);
    std::erase_if(entries, [](const SampledEntry& entry) { return !std::isfinite(entry.size) || entry.size == 0; });
    if (entries.empty()) return std::nullopt;

    // Two nearly identical functions need not be resolved if most others differ clearly.
    const auto typical = entries.begin() + 3 * std::ssize(entries) / 4;
    std::ranges::nth_element(entries, typical, {}, &SampledEntry::size);
    const auto error_of = [floor = 1e-3 * typical->size](const SampledEntry& entry) {
        return std::abs(entry.rounded - entry.exact) / std::max(entry.size, floor);
    };
    const SampledEntry& worst = *std::ranges::max_element(entries, {}, error_of);
    if (error_of(worst) <= 0.01) return std::nullopt;
    const bool is_out_of_range = worst.size > 1e38 || worst.size < 1e-37;
    return Violation{
        .check = Check::precision,
        .key = "compute.precision",
        .cause = fmt::format("float32 would give {:.4g} for the entry ({}, {}), which is {:.4g}: {}", worst.rounded,
                             worst.row, worst.column, worst.exact,
                             is_out_of_range ? "that is beyond its range"
                                             : "it cannot resolve the breakpoints or the values of these functions"),
        .advice = "Use float64.",
        .fix = use_float64(),
        .size = error_of(worst)};
}

}  // namespace orrery::step_functions
