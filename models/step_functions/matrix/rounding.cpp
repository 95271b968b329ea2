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

/// From the first breakpoint within the domain to the last.
Domain extent_of(const Setup& setup) {
    Domain extent{HUGE_VAL, -HUGE_VAL};
    for (const Sources* side : {&setup.functions, &setup.columns()}) {
        for (std::size_t k = 0; k < side->collection().size(); ++k) {
            const Function function = side->collection()[k];
            const auto first = std::ranges::upper_bound(function.times, setup.domain.start);
            if (function(setup.domain.start) != 0) extent.start = setup.domain.start;
            if (first != function.times.end()) extent.start = std::min(extent.start, *first);
            if (!function.times.empty()) extent.end = std::max(extent.end, function.times.back());
        }
    }
    extent.end = std::min(extent.end, setup.domain.end);
    return extent;
}

/// Each function's L1 norm and index, sorted by norm.
std::vector<std::pair<double, std::size_t>> by_norm(const Collection& functions, Domain domain) {
    std::vector<std::pair<double, std::size_t>> all(functions.size());
    cpu::parallel_for(all.size(), functions.times.size(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t k = first; k < end; ++k) all[k] = {functions[k].norm(1, domain), k};
    });
    std::ranges::sort(all);
    return all;
}

/// Float32 changes a difference by 1 % only if the difference is below this fraction of the operands.
constexpr double close = 1e-5;

bool has_narrow_step(const Function& function, double origin) {
    const auto is_narrow = [&](double from, double to) { return to - from < close * (to - origin); };
    return std::ranges::adjacent_find(function.times, is_narrow) != function.times.end();
}

std::vector<SampledEntry> entries_to_check(const Setup& setup, Domain extent) {
    const auto rows = by_norm(setup.functions.collection(), extent),
               columns = setup.is_symmetric() ? rows : by_norm(setup.columns().collection(), extent);
    // The largest entries, which may overflow.
    std::vector<SampledEntry> entries{{rows.back().second, columns.back().second},
                                      {rows.back().second, columns.front().second},
                                      {rows.front().second, columns.back().second}};
    const auto add = [&](const auto& own, const auto& others, const Collection& functions, bool own_are_rows) {
        constexpr std::size_t samples = 256;
        for (std::size_t k = 0; k < own.size(); ++k) {
            const auto [norm, index] = own[k];
            const auto [next_norm, next] = *std::min(std::ranges::upper_bound(others, own[k]), others.end() - 1);
            if (k % divide_up(own.size(), samples) == 0 || std::abs(next_norm - norm) < close * norm ||
                has_narrow_step(functions[index], extent.start))
                entries.push_back(own_are_rows ? SampledEntry{index, next} : SampledEntry{next, index});
        }
    };
    add(rows, columns, setup.functions.collection(), true);
    if (!setup.is_symmetric()) add(columns, rows, setup.columns().collection(), false);
    return entries;
}

}  // namespace

std::optional<Violation> float32_violation(const Setup& setup) {
    const Domain extent = extent_of(setup);
    std::vector<SampledEntry> entries = entries_to_check(setup, extent);
    cpu::parallel_for(entries.size(), 8 * setup.functions.collection().times.size(),
                      [&](std::size_t first, std::size_t end, std::size_t) {
                          EntryEvaluator evaluator(setup, extent.start);
                          for (std::size_t k = first; k < end; ++k) evaluator.fill(entries[k]);
                      });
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
