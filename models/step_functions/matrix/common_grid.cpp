#include "models/step_functions/matrix/common_grid.hpp"

#include "compute/arrays/tile_product.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {
namespace {

/// So many functions fill a cache line, or in float32 a SIMD vector.
constexpr std::size_t functions_together = 16;

/// The union of the breakpoints. Nothing if there are more than `most`, or `read` declines a function.
template <class Read>
std::optional<std::vector<double>> union_of(std::size_t functions, const Read& read, std::size_t most) {
    std::vector<double> grid, times, joined;
    std::vector<Step> steps;
    for (std::size_t k = 0; k < functions; ++k) {
        if (!read(k, steps)) return std::nullopt;
        if (std::ranges::equal(grid, steps, {}, {}, &Step::time)) continue;
        times.clear();
        joined.clear();
        std::ranges::transform(steps, std::back_inserter(times), &Step::time);
        std::ranges::set_union(grid, times, std::back_inserter(joined));
        std::swap(grid, joined);
        if (grid.size() > most) return std::nullopt;
    }
    return grid;
}

/// Turns a function that rises from 0 to `top` into its inverse. Returns false for any other.
bool invert(std::vector<Step>& steps, double top) {
    double level = 0;
    for (Step& step : steps) {
        if (step.value < level) return false;
        step = {std::exchange(level, step.value), step.time};
    }
    // Rounding may have left steps of no height, which the inverse passes over.
    steps.push_back({level, 0});
    const auto last_of_each =
        std::unique(steps.rbegin(), steps.rend(), [](Step a, Step b) { return a.time == b.time; });
    steps.erase(steps.begin(), last_of_each.base());
    return level == top;
}

}  // namespace

std::optional<CommonGrid> CommonGrid::of(const Setup& setup, const Scaling& scaling, Precision precision) {
    const std::size_t rows = setup.functions.count, columns = setup.columns().count,
                      functions = rows + (setup.against ? columns : 0);
    if (scaling.has_peaks() || std::min(rows, columns) < 2 * functions_together) return std::nullopt;
    const std::size_t steps_in_all =
        setup.functions.collection().times.size() + (setup.against ? setup.against->collection().times.size() : 0);
    const ReadSteps as_they_are = [&](std::size_t k, std::vector<Step>& steps) {
        scaling.steps_of(k < rows ? Side::rows : Side::columns, k < rows ? k : k - rows, steps);
        return true;
    };
    std::vector<Step> first;
    as_they_are(0, first);
    const ReadSteps inverted = [&, top = first.empty() ? NAN : first.back().value](std::size_t k,
                                                                                   std::vector<Step>& steps) {
        return scaling.term() == Term::absolute && as_they_are(k, steps) && invert(steps, top);
    };
    for (const ReadSteps* read : {&as_they_are, &inverted}) {
        const auto grid = union_of(functions, *read, 8 * steps_in_all / functions);
        if (!grid || grid->size() < 2) continue;
        CommonGrid found(*grid, functions, *read, precision);
        found.term_ = scaling.term();
        found.first_column_ = setup.against ? rows : 0;
        return found;
    }
    return std::nullopt;
}

// An odd number of cache lines between the intervals keeps them out of each other's cache sets.
CommonGrid::CommonGrid(const std::vector<double>& grid, std::size_t functions, const ReadSteps& read,
                       Precision precision)
    : precision_(precision),
      intervals_(grid.size() - 1),
      stride_(((divide_up(functions, functions_together) + 1) | 1U) * functions_together),
      values_(intervals_ * stride_ * real_bytes(precision)) {
    std::vector<double> widths(intervals_);
    for (std::size_t k = 0; k < intervals_; ++k) widths[k] = grid[k + 1] - grid[k];
    widths_ = rounded_to(precision, widths);
    with_real_type(precision, [&]<class T>(T) {
        auto* const values = reinterpret_cast<T*>(values_.bytes().data());
        cpu::parallel_for(
            divide_up(functions, functions_together), functions * intervals_,
            [&](std::size_t begin, std::size_t end, std::size_t) {
                std::vector<Step> steps;
                std::vector<T> rows(functions_together * intervals_);
                for (std::size_t first = begin * functions_together; first < end * functions_together;
                     first += functions_together) {
                    for (std::size_t own = 0; own < std::min(functions_together, functions - first); ++own) {
                        read(first + own, steps);
                        T value = 0;
                        for (std::size_t k = 0, next = 0; k < intervals_; ++k) {
                            if (next < steps.size() && steps[next].time <= grid[k])
                                value = static_cast<T>(steps[next++].value);
                            rows[k * functions_together + own] = value;
                        }
                    }
                    for (std::size_t k = 0; k < intervals_; ++k)
                        std::copy_n(&rows[k * functions_together], functions_together, values + k * stride_ + first);
                }
            });
    });
}

void CommonGrid::sum(Span rows, Span columns, bool on_diagonal, std::byte* sums, std::size_t row_length,
                     std::byte* scratch) const {
    using Product = TileProduct::Term;
    constexpr std::array terms{Product::absolute_difference, Product::squared_difference, Product::product,
                               Product::greatest_difference};
    const std::size_t real = real_bytes(precision_), padded = cpu_panel + functions_together;
    const std::byte* const values = values_.bytes().data();
    std::fill_n(scratch, rows.count * padded * real, std::byte{0});
    add_product({.out = scratch,
                 .out_stride = padded,
                 .a = values + rows.first * real,
                 .a_row_stride = 1,
                 .a_depth_stride = stride_,
                 .b = values + (first_column_ + columns.first) * real,
                 .b_stride = stride_,
                 .rows = rows.count,
                 .columns = columns.count,
                 .depth = intervals_,
                 .term = terms.at(static_cast<std::size_t>(term_)),
                 .part = on_diagonal ? TileProduct::Part::upper_triangle : TileProduct::Part::all,
                 .weights = widths_.data()},
                precision_);
    for (std::size_t row = 0; row < rows.count; ++row)
        std::copy_n(scratch + row * padded * real, columns.count * real, sums + row * row_length * real);
}

}  // namespace orrery::step_functions
