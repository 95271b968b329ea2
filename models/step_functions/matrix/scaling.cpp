#include "models/step_functions/matrix/scaling.hpp"

#include <bit>
#include <cfloat>
#include <ranges>

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {
namespace {

/// The power of two that scales `size` to about 2^`exponent`. Its exponent is even, so its square root is exact.
double unit_for(double size, int exponent) {
    return size > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(size), exponent - 1000, exponent + 1000) / 2 * 2 -
                                          exponent / 2 * 2)
                    : 1;
}

}  // namespace

Scaling::Scaling(const Setup& setup, Precision precision)
    : setup_(setup), precision_(precision), functions_{&setup.functions.collection(), &setup.columns().collection()} {
    const bool ranks_times = std::isinf(setup.p) && !setup.is_inner_product() && precision == Precision::float32;
    for (std::size_t side = 0; side < (setup.is_symmetric() ? 1 : 2); ++side) {
        const Collection& all = *functions_[side];
        extents_[side].resize(all.size());
        cpu::parallel_for(all.size(), all.times.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
            for (std::size_t k = begin; k < end; ++k) {
                const auto [times, values] = all[k].within(setup.domain);
                if (times.empty()) continue;
                double peak = 0, least = HUGE_VAL;
                for (const double value : values) {
                    peak = std::max(peak, std::abs(value));
                    if (value != 0) least = std::min(least, std::abs(value));
                }
                extents_[side][k] = {std::max(times.front(), setup.domain.start),
                                     std::max(times.back(), setup.domain.start), values.back(), peak, least};
            }
        });
        if (ranks_times) ranked_times_.insert(ranked_times_.end(), all.times.begin(), all.times.end());
    }
    if (ranks_times) ranked_times_.push_back(setup.domain.start);
    std::ranges::sort(ranked_times_);
    choose_units();
}

void Scaling::choose_units() {
    Extent all;
    for (const auto& side : extents_) {
        for (const Extent& own : side) {
            all = {std::min(all.first_time, own.first_time), std::max(all.last_time, own.last_time), 0,
                   std::max(all.peak, own.peak), std::min(all.least, own.least)};
            has_tails_ = has_tails_ || own.tail != 0;
        }
    }
    if (all.peak == 0) all.first_time = all.last_time = 0;
    const bool is_single = precision_ == Precision::float32;
    const int top = is_single ? 120 : 1014;  // The largest exponent of a term, with headroom for sums.
    if (setup_.is_inner_product()) {
        term_ = Term::product;
    } else if (setup_.p == 1 || std::isinf(setup_.p)) {
        term_ = setup_.p == 1 ? Term::absolute : Term::largest;
    } else if (setup_.p == 2 && all.peak <= std::ldexp(all.least, top / 2)) {
        term_ = Term::square;  // With a wider range, the smallest squares would underflow.
    }
    const bool squares = term_ == Term::square || term_ == Term::product;
    const int value_top = squares ? top / 3 - 1 : (term_ == Term::absolute ? top / 2 : top);

    // Float64 differences of times are as accurate as the times, so only float32 needs a shifted origin.
    earliest_ = all.first_time;
    origin_ = is_single ? earliest_ : 0;
    time_unit_ = unit_for(std::max(std::abs(earliest_ - origin_), std::abs(all.last_time - origin_)),
                          squares ? top / 3 : top / 2);
    per_time_unit_ = 1 / time_unit_;
    for (auto& side : extents_) {
        for (Extent& own : side) own.unit = unit_for(term_ == Term::product ? own.peak : all.peak, value_top);
    }
}

void Scaling::end_together() {
    double last = -HUGE_VAL;
    for (const Extent& own : std::views::join(extents_)) last = std::max(last, own.last_time);
    for (Extent& own : std::views::join(extents_)) own.last_time = last;
}

const Collection& Scaling::functions(Side side) const {
    return *functions_[static_cast<std::size_t>(side)];
}

const std::vector<Scaling::Extent>& Scaling::extents(Side side) const {
    return extents_[setup_.is_symmetric() ? 0 : static_cast<std::size_t>(side)];
}

double Scaling::ranked_time(double time) const {
    // Positive floats sort like their bit patterns, which can represent far more consecutive ranks than their values.
    const auto rank = static_cast<std::uint32_t>(std::ranges::lower_bound(ranked_times_, time) - ranked_times_.begin());
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(0x1p-120F) + rank);
}

void Scaling::steps_of(Side side, std::size_t function, std::vector<Step>& steps) const {
    const double per_unit = 1 / extents(side)[function].unit;
    const Function own = functions(side)[function].within(setup_.domain);
    steps.resize(own.times.size());
    std::size_t count = 0;
    double time_before = NAN;
    for (std::size_t k = 0; k < own.times.size(); ++k) {
        const double time = scaled_time(std::max(own.times[k], setup_.domain.start));
        if (time == std::exchange(time_before, time)) --count;
        steps[count++] = {time, rounded(own.values[k] * per_unit)};
    }
    steps.resize(count);
}

void Scaling::pack(Side side, std::size_t function, Span steps, std::byte* to) const {
    const Function own = functions(side)[function].within(setup_.domain);
    with_real_type(precision_, [&]<class T>(T) {
        const double per_unit = 1 / extents(side)[function].unit, start = setup_.domain.start;
        const auto fill = [&](auto scaled) {
            T* out = reinterpret_cast<T*>(to);
            for (std::size_t k = steps.first, end = steps.end(); k < end; ++k) {
                *out++ = static_cast<T>(k < own.times.size() ? scaled(std::max(own.times[k], start)) : never());
                *out++ = static_cast<T>(k > 0 ? own.values[k - 1] * per_unit : 0);
            }
        };
        if (!ranked_times_.empty()) return fill([&](double time) { return ranked_time(time); });
        fill([&](double time) { return shifted_time(time); });
    });
}

// Neither of these holds an infinity, which a shader compiler need not preserve.
Scaling::Ending Scaling::ending(Side side, std::size_t function) const {
    const Extent& own = extents(side)[function];
    return {std::max(own.last_time, earliest_), own.tail, own.unit};
}

Scaling::Constants Scaling::constants() const {
    return {time_unit_, std::sqrt(time_unit_), std::min(setup_.p, DBL_MAX), std::min(setup_.domain.end, DBL_MAX)};
}

double Scaling::with_tails(double entry, const Extent& f, const Extent& g) const {
    const double width = setup_.domain.end - std::max(f.last_time, g.last_time), p = setup_.p;
    if (term_ == Term::product) {
        if (f.tail == 0 || g.tail == 0) return entry;
        return std::isinf(width) ? width * f.tail * g.tail : entry + width * f.tail * g.tail;
    }
    if (f.tail == g.tail) return entry;
    return lp_sum(entry, std::abs(f.tail - g.tail) * (p == 1 ? width : std::pow(width, 1 / p)), p);
}

void Scaling::finish_row(const TileSums& sums, std::size_t row) const {
    const Tile& tile = sums.tile;
    const Extent& f = extents(Side::rows)[tile.rows.first + row];
    const auto columns = std::span(extents(Side::columns)).subspan(tile.columns.first, tile.columns.count);
    const double width = time_unit_, unit = f.unit, inverse_p = 1 / setup_.p,
                 root_of_width = std::pow(width, inverse_p);
    with_real_type(precision_, [&]<class T>(T) {
        T* const entries = reinterpret_cast<T*>(sums.sums.data()) + row * columns.size();
        const auto finish = [&](auto unscaled) {
            const std::size_t first = tile.on_diagonal ? row : 0, end = columns.size();
            if (has_tails_) {
                for (std::size_t j = first; j < end; ++j)
                    entries[j] = static_cast<T>(with_tails(unscaled(double{entries[j]}, j), f, columns[j]));
            } else {
                for (std::size_t j = first; j < end; ++j) entries[j] = static_cast<T>(unscaled(double{entries[j]}, j));
            }
        };
        switch (term_) {
        case Term::absolute: return finish([&](double sum, std::size_t) { return sum * width * unit; });
        case Term::square:
            return finish([&](double sum, std::size_t) { return std::sqrt(sum) * root_of_width * unit; });
        case Term::largest: return finish([&](double peak, std::size_t) { return peak * unit; });
        case Term::product:
            return finish([&](double sum, std::size_t j) { return sum * width * unit * columns[j].unit; });
        case Term::power:
            return finish(
                [&, peaks = reinterpret_cast<T*>(sums.peaks.data()) + row * columns.size()](double sum, std::size_t j) {
                    return std::pow(sum, inverse_p) * root_of_width * (peaks[j] * unit);
                });
        }
    });
}

}  // namespace orrery::step_functions
