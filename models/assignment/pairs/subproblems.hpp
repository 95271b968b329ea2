#pragma once

#include <memory>

#include "models/assignment/cost_table.hpp"

namespace orrery::assignment {

/// A part of a 2-D problem in which all rows can be assigned at once, or whose cost limit is finite.
struct Subproblem {
    Instance instance;
    std::shared_ptr<const CostTable> own_table;
    bool is_transposed = false;
    std::vector<Index> members;  ///< The index of each row in the whole problem; empty if all are included.

    /// The outcome of a device's auction; empty if there was none.
    std::vector<double> prices;
    std::vector<Index> partners;
};

/// Returns one subproblem, or two if not every row can be assigned (the Dulmage-Mendelsohn decomposition). Rows that
/// some maximum matching leaves out compete for columns that every maximum matching uses, so in their subproblem the
/// columns choose the rows.
std::vector<Subproblem> subproblems_of(const Instance& instance, const ProgressCallback& on_progress);

}  // namespace orrery::assignment
