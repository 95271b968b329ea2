#pragma once

#include "compute/target.hpp"
#include "models/assignment/pairs/subproblems.hpp"

namespace orrery::assignment {

struct Solution {
    Selection chosen;
    std::size_t from_device = 0;  ///< Tuples from the device that the host did not change.
};

/// The exact optimum of a 2-D problem. `parts` come from `subproblems_of(instance)`.
Solution choose_optimally(const Instance& instance, const std::vector<Subproblem>& parts,
                          const ProgressCallback& on_progress);
Selection choose_optimally(const Instance& instance, const ProgressCallback& on_progress = {});

/// Extends `chosen` with entries whose indices are all free, cheapest first.
void choose_greedily(const Instance& instance, Selection& chosen, const ProgressCallback& on_progress = {});

/// Gives all these subproblems initial prices and partners, from one joint auction.
void run_auction_on_device(const std::vector<Subproblem*>& parts, const Target& target,
                           const ProgressCallback& on_progress);

/// For each task, most of what `choose_greedily` would choose.
std::vector<Selection> choose_greedily_on_device(const std::vector<Instance>& instances, const Target& target,
                                                 const ProgressCallback& on_progress);

}  // namespace orrery::assignment
