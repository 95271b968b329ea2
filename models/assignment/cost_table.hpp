#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "models/data/array.hpp"

namespace orrery::assignment {

using Index = std::uint32_t;
constexpr Index no_index = std::numeric_limits<Index>::max();

/// For each row (an index of the first axis), the entry assigned to it.
using Selection = std::vector<std::size_t>;
constexpr std::size_t no_entry = std::numeric_limits<std::size_t>::max();

/// Solvers call this every few milliseconds with the number of unassigned rows. It may throw to stop them.
using ProgressCallback = std::function<void(std::size_t)>;

/// The allowed tuples and their finite costs, in lexicographic order of their indices.
struct CostTable {
    /// An empty sparse table.
    explicit CostTable(Shape extents = {0, 0}) : shape(std::move(extents)), starts{0} {}

    /// A dense table. The costs are not copied.
    CostTable(Shape extents, const double* all) : shape(std::move(extents)), borrowed(all) {}

    [[nodiscard]] bool is_dense() const { return starts.empty(); }
    [[nodiscard]] std::size_t rows() const { return shape[0]; }
    [[nodiscard]] std::size_t first(std::size_t row) const {
        return is_dense() ? row * count_of(std::span(shape).subspan(1)) : starts[row];
    }
    [[nodiscard]] std::size_t size() const { return first(rows()); }
    [[nodiscard]] const double* costs() const { return borrowed != nullptr ? borrowed : own_costs.data(); }

    /// The entry's index on an axis other than the first.
    [[nodiscard]] Index index(std::size_t entry, std::size_t axis) const;

    /// For a table of two axes only.
    [[nodiscard]] std::size_t entry_of(std::size_t row, Index column) const;

    void add(Index column, double cost) {
        indices.push_back(column);
        own_costs.push_back(cost);
    }
    void end_row() { starts.push_back(own_costs.size()); }

    Shape shape;
    std::vector<std::size_t> starts;
    std::vector<Index> indices;  ///< For each entry, its indices after the first.
    std::vector<double> own_costs;
    const double* borrowed = nullptr;
};

/// A cost table, and the cost below which a tuple is worth assigning. An infinite limit asks for as many tuples as
/// possible.
struct Instance {
    const CostTable* table;
    double cost_limit;
};

/// The entries 0 to `count`, sorted by their indices `index(entry, axis)`.
template <class IndexOf>
std::vector<std::size_t> sorted_entries(const Shape& shape, std::size_t count, IndexOf index) {
    std::vector<std::size_t> order(count), ends(shape[0] + 1);
    for (std::size_t entry = 0; entry < count; ++entry) ++ends[index(entry, 0) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::size_t entry = 0; entry < count; ++entry) order[ends[index(entry, 0)]++] = entry;
    const auto precedes = [&](std::size_t a, std::size_t b) {
        for (std::size_t axis = 1; axis < shape.size(); ++axis) {
            if (index(a, axis) != index(b, axis)) return index(a, axis) < index(b, axis);
        }
        return a < b;
    };
    for (std::size_t row = 0, first = 0; row < shape[0]; first = ends[row++]) {
        const std::span entries(order.data() + first, ends[row] - first);
        if (!std::ranges::is_sorted(entries, precedes)) std::ranges::sort(entries, precedes);
    }
    return order;
}

/// Builds a table from sorted entries, omitting those of infinite cost.
template <class Order, class IndexOf, class CostOf>
CostTable table_of(const Shape& shape, const Order& order, IndexOf index, CostOf cost) {
    CostTable table(shape);
    const std::size_t axes = shape.size();
    table.starts.resize(table.rows() + 1);
    table.indices.resize(order.size() * (axes - 1));
    table.own_costs.resize(order.size());
    Index* indices = table.indices.data();
    std::size_t count = 0;
    for (const std::size_t entry : order) {
        if (cost(entry) == std::numeric_limits<double>::infinity()) continue;
        for (std::size_t axis = 1; axis < axes; ++axis) *indices++ = index(entry, axis);
        table.own_costs[count] = cost(entry);
        table.starts[index(entry, 0) + 1] = ++count;
    }
    for (std::size_t row = 0; row < table.rows(); ++row)
        table.starts[row + 1] = std::max(table.starts[row + 1], table.starts[row]);
    table.indices.resize(count * (axes - 1));
    table.own_costs.resize(count);
    return table;
}

/// For a table of two axes only.
CostTable transposed(const CostTable& table);

}  // namespace orrery::assignment
