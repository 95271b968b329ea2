#pragma once

#include "compute/target.hpp"
#include "models/assignment/pairs/parts.hpp"

namespace orrery::assignment {

struct Solution {
    Selection chosen;
    std::size_t from_device = 0;  ///< Tuples that stayed as a device had made them.
};

/// For two axes, the exact optimum. `parts` are the task's.
Solution choose_optimally(const Task& task, const std::vector<Part>& parts, const Watch& watch);
Selection choose_optimally(const Task& task, const Watch& watch = {});

/// Adds to what is chosen the entries whose indices are free, cheapest first.
void choose_greedily(const Task& task, Selection& chosen, const Watch& watch = {});

/// Gives all these parts prices and partners to start from, in one auction.
void hold_auction_on_device(const std::vector<Part*>& parts, const Target& target, const Watch& watch);

/// For each task, most of what `choose_greedily` would choose.
std::vector<Selection> choose_greedily_on_device(const std::vector<Task>& tasks, const Target& target,
                                                 const Watch& watch);

}  // namespace orrery::assignment
