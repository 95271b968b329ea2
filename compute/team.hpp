#pragma once

#include "compute/target.hpp"

namespace orrery {

/// A target and the devices that share its work. The target itself is member 0, and on the CPU the only one.
class Team {
public:
    struct Part {
        std::size_t first, count;

        [[nodiscard]] std::size_t end() const { return first + count; }
    };

    /// It has no more members than there are `parts` of work.
    Team(const Target& target, std::size_t parts);

    [[nodiscard]] std::size_t size() const { return members_.size(); }
    [[nodiscard]] const Target& operator[](std::size_t member) const { return members_[member]; }

    /// The `memory_bytes` that every member has.
    [[nodiscard]] std::size_t memory_bytes() const;

    /// A member's even share of so many items. The first members get the larger ones.
    [[nodiscard]] Part part_of(std::size_t items, std::size_t member) const;

    /// Calls `work(member)` for all at once, member 0 on the calling thread. A failure is thrown when all have ended.
    void each(const std::function<void(std::size_t)>& work) const;

    /// Calls `work(item, member)` for each item. Member k starts with item k, and all then draw from one queue.
    void share(std::size_t items, const std::function<void(std::size_t, std::size_t)>& work) const;

private:
    std::vector<Target> members_;
};

}  // namespace orrery
