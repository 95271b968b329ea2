#pragma once

#include "models/filter/particles/cloud.hpp"

namespace orrery::filter {

/// The buffers in which one thread or one device advances a block of trajectories through a segment.
class Block {
public:
    Block(const Programs& programs, std::size_t trajectories, std::size_t segment_steps);

    /// The columns that a trajectory needs for each step of a segment.
    static std::size_t columns_per_step(const Programs& programs);

    [[nodiscard]] std::size_t capacity() const { return carried_.capacity(); }

    /// `segment_totals` receives the totals of each step of the segment.
    void run(TrajectoryGroup& group, Range trajectories, const Segment& segment, double* segment_totals);

    /// Only on a device: the rows of the last run.
    void download(const Output& output, const TakePiece& take) const;

    /// A field of `Columns::record` at the first step of the last run, as a row for each trajectory.
    void download(Field field, double* rows) const;

private:
    void load(const TrajectoryGroup& group, const Segment& segment);
    void load_signals();
    [[nodiscard]] PortList ports_at(std::size_t step) const;
    void run_variants(const Programs::Pair& programs) const;
    void add_statistics(TrajectoryGroup& group);
    void run_forwards() const;
    void find_final_estimate() const;
    void keep_for_smoother(TrajectoryGroup& group) const;
    void unload(TrajectoryGroup& group, const Segment& segment, double* segment_totals);

    const Programs& programs_;
    const Setup& setup_;
    const Columns& columns_;
    batch::ColumnBuffer carried_, measured_, truth_, signals_, beliefs_, record_, totals_, ending_;
    estimation::StepFunctions signal_values_;
    std::vector<double> statistics_;
    std::optional<Cloud> cloud_;

    Range trajectories_, steps_;
    std::size_t row_ = 0;                    ///< The first trajectory's row in its group.
    std::optional<std::size_t> signals_at_;  ///< The first step of the shared signals now loaded.
};

}  // namespace orrery::filter
