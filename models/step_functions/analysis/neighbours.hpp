#pragma once

#include "models/step_functions/analysis/entries.hpp"

namespace orrery::step_functions {

/// The nearest columns of each row, among the tiles seen so far.
class Neighbours {
public:
    explicit Neighbours(const Setup& setup);

    void take(std::span<const Entries> batch);
    void take(std::span<const NearEntry> entries);
    void visit(Archive& state) { state(heaps_); }
    void publish(Sink& sink, Precision precision) const;

private:
    struct Candidate {
        double distance = HUGE_VAL;
        std::int64_t index = INT64_MAX;

        bool operator<(const Candidate& other) const {
            return std::tie(distance, index) < std::tie(other.distance, other.index);
        }
    };

    /// Returns the distance of the row's farthest neighbour.
    double offer(std::size_t row, std::size_t column, double distance);

    std::size_t count_;
    bool skips_own_;
    std::vector<Candidate> heaps_;  ///< A max-heap of `count_` candidates for each row.
};

}  // namespace orrery::step_functions
