#pragma once

#include <functional>
#include <vector>

#include "compute/target.hpp"

namespace orrery {

/// A target and the other GPUs that share its work. The target itself is member 0,
/// and on the CPU the only one. Members run concurrently, member 0 on the calling thread, and an exception is rethrown
/// once all have ended.
class Team {
public:
    /// Consecutive items.
    struct Part {
        std::size_t first, count;

        [[nodiscard]] std::size_t end() const { return first + count; }
    };

    /// It has no more members than there are `parts` of work.
    Team(const Target& target, std::size_t parts);

    [[nodiscard]] std::size_t size() const { return members_.size(); }
    [[nodiscard]] const Target& operator[](std::size_t member) const { return members_[member]; }

    /// The smallest `memory_bytes` of any member.
    [[nodiscard]] std::size_t memory_bytes() const;

    /// A member's part when so many items are split evenly. The first members get the larger parts.
    [[nodiscard]] Part part_of(std::size_t items, std::size_t member) const;

    /// Calls `work(member)` for every member.
    void each(const std::function<void(std::size_t)>& work) const;

private:
    std::vector<Target> members_;
};

/// How many of the `wanted` items to put on the target at once: all on the CPU, and on a GPU those that fit, at least
/// one. A reduced count is a multiple of `multiple` if it is larger. If an allocation still fails, the run loop starts
/// the solver again with less `memory_bytes`.
std::size_t items_that_fit(const Target& target, std::size_t wanted, std::size_t bytes_per_item,
                           std::size_t multiple = 1);

}  // namespace orrery
