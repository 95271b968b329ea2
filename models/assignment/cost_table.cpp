#include "models/assignment/cost_table.hpp"

namespace orrery::assignment {

Index CostTable::index(std::size_t entry, std::size_t axis) const {
    if (!is_dense()) return indices[entry * (shape.size() - 1) + axis - 1];
    for (std::size_t later = shape.size() - 1; later > axis; --later) entry /= shape[later];
    return static_cast<Index>(entry % shape[axis]);
}

std::size_t CostTable::entry_of(std::size_t row, Index column) const {
    if (column == no_index) return no_entry;
    if (is_dense()) return first(row) + column;
    return static_cast<std::size_t>(
        std::lower_bound(indices.data() + starts[row], indices.data() + starts[row + 1], column) - indices.data());
}

CostTable transposed(const CostTable& table) {
    const std::size_t rows = table.shape[0], columns = table.shape[1];
    CostTable turned({columns, rows});
    turned.own_costs.resize(table.size());
    if (table.is_dense()) {
        constexpr std::size_t band = 16;
        turned.starts.clear();
        for (std::size_t first = 0; first < rows; first += band) {
            for (std::size_t column = 0; column < columns; ++column) {
                for (std::size_t row = first; row < std::min(first + band, rows); ++row)
                    turned.own_costs[column * rows + row] = table.costs()[row * columns + column];
            }
        }
        return turned;
    }
    turned.indices.resize(table.size());
    turned.starts.resize(columns + 1);
    for (const Index column : table.indices) ++turned.starts[column + 1];
    std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
    std::vector next = turned.starts;
    for (Index row = 0; row < rows; ++row) {
        for (std::size_t entry = table.starts[row]; entry < table.starts[row + 1]; ++entry) {
            const std::size_t place = next[table.indices[entry]]++;
            turned.indices[place] = row;
            turned.own_costs[place] = table.costs()[entry];
        }
    }
    return turned;
}

}  // namespace orrery::assignment
