#pragma once

#include <memory>

#include "models/assignment/cost_table.hpp"

namespace orrery::assignment {

/// Some of a problem of two axes, in which either all rows can have partners at once, or the worth is finite.
struct Part {
    Task task;
    std::shared_ptr<const CostTable> own_table;
    bool is_transposed = false;
    std::vector<Index> members;  ///< What its rows are in the whole; empty if it has all.

    /// Where a device has left its auction. Empty if there was none.
    std::vector<double> prices;
    std::vector<Index> partners;
};

/// One, or two where not every row can have a partner (Dulmage and Mendelsohn). The rows that some largest matching
/// leaves out compete for columns that all such matchings use, so there the columns choose the rows.
std::vector<Part> parts_of(const Task& task, const Watch& watch);

}  // namespace orrery::assignment
