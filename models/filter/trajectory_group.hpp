#pragma once

#include "compute/batch/column_buffer.hpp"
#include "models/filter/columns.hpp"

namespace orrery::filter {

/// A range of steps that the filter runs forwards, the smoother runs backwards, or both.
struct Segment {
    Range steps;
    bool forwards = true, backwards = false;
    bool is_last = false;  ///< Of the forward pass.
};

/// A dataset in which a segment fills a part of each trajectory's entry.
struct Output {
    std::string name;
    bool is_final;  ///< Its columns are those of `Columns::ending`, and not of `Columns::record`.
    batch::Row row;
    std::size_t first_step = 0;
    bool is_integer = false;

    /// On the CPU, the rows of the whole group. A device keeps them in its block.
    Bytes rows;
};

/// Trajectories that go through all segments together. Between segments their whole state is here, on the host, so a
/// checkpoint can be resumed with any number of threads or on any device. Rows count from the group's first trajectory.
struct TrajectoryGroup {
    /// The per-trajectory values of a particle filter that are carried from step to step.
    static constexpr std::size_t kept_notes = 3;

    void visit(Archive& state) {
        state(trajectories, steps, segments_done);
        if (segments_done > 0) state(carried, notes, statistics, particles, beliefs, true_states);
    }

    Range trajectories;
    std::size_t steps = 0;  ///< As many as its longest trajectory needs.
    std::size_t segments_done = 0;
    std::vector<double> carried, notes, statistics;

    /// Used only with several segments: the particles with their log weights, and what the smoother needs from each
    /// step.
    std::vector<double> particles, beliefs, true_states;

    /// The results of the last segment: the datasets' rows, the totals of each block, and the particle sample.
    std::vector<Output> outputs;
    std::vector<double> totals;
    Bytes cloud;

    /// Set after the last forward step.
    std::vector<double> final_particles, log_weights;
    std::vector<std::int64_t> offspring;
};

}  // namespace orrery::filter
