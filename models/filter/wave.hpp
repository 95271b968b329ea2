#pragma once

#include "models/filter/columns.hpp"

namespace orrery::filter {

/// Some steps, taken forwards by the filter, backwards by the smoother, or both.
struct Leg {
    Range steps;
    bool forwards = true, backwards = false;
};

/// Trajectories that go through their legs together. Between two legs all that is known of them is here, on the host,
/// so any number of threads or any device can go on from a checkpoint of it. Rows count from its first trajectory.
struct Wave {
    /// Of a particle filter's notes on a trajectory, those that outlast a step.
    static constexpr std::size_t kept_notes = 3;

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint);

    Range trajectories;
    std::size_t legs_done = 0;
    std::vector<double> carried, notes, tallies;

    /// Only where there are several legs: the particles with their log weights, and what the smoother will need of
    /// each step.
    std::vector<double> particles, beliefs, true_states;

    /// What the last leg gave: rows for its steps of each of the tracks, the totals of each block, and the cloud.
    std::vector<Bytes> tracks;
    std::vector<double> totals;
    Bytes cloud;

    /// After the last step forwards.
    std::vector<double> final_beliefs, final_particles, log_weights;
    std::vector<std::int64_t> offspring;
};

}  // namespace orrery::filter
