#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <utility>

#include "compute/base/text.hpp"
#include "models/assignment/setup.hpp"
#include "models/data/magnitude.hpp"

namespace orrery::assignment {
namespace {

/// Returns whether the tuples are in increasing order, and so also distinct.
bool check_indices(const Setup& setup) {
    const auto numbers = setup.source().reals();
    const std::size_t width = setup.shape.size() + 1;
    const auto base = static_cast<double>(setup.keys["index_base"].count());
    bool is_sorted = true;
    for (std::size_t at = 0; at < numbers.size(); at += width) {
        const double* tuple = numbers.data() + at;
        if (at > 0 && is_sorted)
            is_sorted = std::lexicographical_compare(tuple - width, tuple - 1, tuple, tuple + width - 1);
        for (std::size_t axis = 0; axis + 1 < width; ++axis) {
            const double index = numbers[at + axis], end = base + static_cast<double>(setup.shape[axis]);
            if (index >= base && index < end && index == static_cast<Index>(index)) continue;
            const std::string place = fmt::format("row {}, column {}: the index {}", at / width + 1, axis + 1, index);
            if (index != std::floor(index))
                setup.source().refuse(place + " is not a whole number", "The indices come first, and the cost last.");
            if (index < base)
                setup.source().refuse(place + (index < 0 ? " is negative" : " is below index_base"),
                                      fmt::format("Indices count from {}.", base));
            bool has_zero = base > 0;
            for (std::size_t k = 0; k < numbers.size(); ++k)
                has_zero = has_zero || (k % width + 1 < width && numbers[k] == 0);
            setup.source().refuse(
                place + " is outside the shape " + format_shape(setup.shape),
                has_zero ? "Correct it, or `shape`." : "No index is 0. If they count from 1, set index_base = 1.");
        }
    }
    return is_sorted;
}

std::string place_of_cost(const Setup& setup, std::size_t at) {
    if (setup.is_sparse()) return fmt::format("row {}", at / (setup.shape.size() + 1) + 1);
    Shape indices = setup.source().data()->shape;
    for (std::size_t axis = indices.size(); axis-- > 0;)
        indices[axis] = std::exchange(at, at / indices[axis]) % indices[axis];
    return indices.size() == 2 ? fmt::format("row {}, column {}", indices[0] + 1, indices[1] + 1)
                               : fmt::format("at [{}], counting from 0", fmt::join(indices, ", "));
}

}  // namespace

Setup::CostSummary summarise_costs(const Setup& setup) {
    const auto numbers = setup.source().reals();
    const std::size_t stride = setup.is_sparse() ? setup.shape.size() + 1 : 1;
    Setup::CostSummary found;
    if (const double largest = stride == 1 ? largest_magnitude(numbers) : NAN; !std::isnan(largest))
        return {false, largest};
    for (std::size_t at = stride - 1; at < numbers.size(); at += stride) {
        const double cost = numbers[at];
        if (std::abs(cost) <= found.largest) continue;
        const char* hint = setup.sign > 0 ? "Give a number, or inf to forbid the tuple."
                                          : "Give a number, or -inf to forbid the tuple.";
        if (std::isnan(cost)) setup.source().refuse(place_of_cost(setup, at) + ": the cost is NaN or missing", hint);
        if (setup.sign * cost == -HUGE_VAL)
            setup.source().refuse(fmt::format("{}: the cost is {}, an infinity that would always be chosen",
                                              place_of_cost(setup, at), cost),
                                  hint);
        if (std::isfinite(cost)) found.largest = std::abs(cost);
        found.forbids = found.forbids || std::isinf(cost);
    }
    return found;
}

CostTable read_dense(const Setup& setup, std::size_t problem) {
    const std::size_t size = count_of(setup.shape);
    const auto given = setup.source().reals().subspan(problem * size, size);
    CostTable all(setup.shape, given.data());
    if (!setup.cost_summary().forbids) {
        if (setup.sign > 0) return all;
        all.own_costs.reserve(size);
        for (const double cost : given) all.own_costs.push_back(setup.sign * cost);
        all.borrowed = nullptr;
        return all;
    }
    CostTable allowed(setup.shape);
    for (std::size_t row = 0; row < all.rows(); ++row) {
        for (std::size_t entry = all.first(row), end = all.first(row + 1); entry < end; ++entry) {
            if (std::isinf(given[entry])) continue;
            for (std::size_t axis = 1; axis < all.shape.size(); ++axis)
                allowed.indices.push_back(all.index(entry, axis));
            allowed.own_costs.push_back(setup.sign * given[entry]);
        }
        allowed.end_row();
    }
    return allowed;
}

CostTable read_sparse(const Setup& setup) {
    const bool is_sorted = check_indices(setup);
    const double* numbers = setup.source().reals().data();
    const std::size_t axes = setup.shape.size(), width = axes + 1;
    const auto base = static_cast<Index>(setup.keys["index_base"].count());
    const auto index = [=](std::size_t entry, std::size_t axis) {
        return static_cast<Index>(numbers[entry * width + axis]) - base;
    };
    const auto cost = [=, sign = setup.sign](std::size_t entry) { return sign * numbers[entry * width + axes]; };
    if (is_sorted) return table_of(setup.shape, std::views::iota(std::size_t{0}, setup.entry_count()), index, cost);
    const auto order = sorted_entries(setup.shape, setup.entry_count(), index);
    for (std::size_t k = 1; k < order.size(); ++k) {
        const std::span tuple(numbers + order[k] * width, axes);
        if (std::equal(tuple.rbegin(), tuple.rend(), std::reverse_iterator(numbers + order[k - 1] * width + axes)))
            setup.source().refuse(fmt::format("row {}: ({}) is a duplicate of row {}", order[k] + 1,
                                              fmt::join(tuple, ", "), order[k - 1] + 1),
                                  "List each tuple once. Duplicates are neither added up nor dropped.");
    }
    return table_of(setup.shape, order, index, cost);
}

}  // namespace orrery::assignment
