#pragma once

#include "models/step_functions/findings/entries.hpp"

namespace orrery::step_functions {

/// For each row, the nearest of the columns that have come so far.
class Neighbours {
public:
    Neighbours(const Setup& setup, const Checkpoint* resume);

    void take(std::span<const Entries> batch);
    void save(Checkpoint& checkpoint) const { checkpoint.put("neighbours", heaps_); }
    void publish(Sink& sink, Precision precision) const;

private:
    struct Candidate {
        double distance = HUGE_VAL;
        std::int64_t index = INT64_MAX;

        bool operator<(const Candidate& other) const {
            return std::tie(distance, index) < std::tie(other.distance, other.index);
        }
    };

    std::size_t count_;
    bool skips_own_;
    std::vector<Candidate> heaps_;  ///< One of `count_` for each row, the farthest first.
};

}  // namespace orrery::step_functions
