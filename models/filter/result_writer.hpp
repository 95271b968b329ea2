#pragma once

#include "models/filter/diagnostics.hpp"

namespace orrery::filter {

/// Writes the results of each group, and accumulates the scores over all trajectories.
class ResultWriter {
public:
    ResultWriter(const Setup& setup, const Columns& columns, Precision precision, Sink& sink);

    void visit(Archive& state) { state(totals_); }

    /// Writes the results that are known before filtering: the labels, the times and the sensor's path.
    void publish_inputs();

    /// Lists in `group.outputs` what the segment gives.
    void list_outputs(TrajectoryGroup& group, const Segment& segment) const;

    /// Writes whole rows of an output, from that trajectory on.
    void write_rows(const Output& output, std::size_t trajectory, std::span<const std::byte> rows);

    /// Writes rows of a per-step dataset, with `width` elements each, from that `TrajectoryData::first_row` on.
    void write_steps(const std::string& name, std::size_t first_row, std::size_t rows, std::size_t width,
                     std::span<const std::byte> values);
    void write_reals(const std::string& name, std::size_t first, std::span<const double> values);

    /// The sums over trajectories at a step, in the columns of `Columns::totals`. Those of later steps follow.
    double* totals_at(std::size_t step) { return totals_.data() + step * columns_.totals.width; }

    /// Writes the rest.
    void add_segment(const TrajectoryGroup& group, const Segment& segment);
    void finish_group(const TrajectoryGroup& group);
    void publish_scores();

    [[nodiscard]] Innovations innovations() const;

private:
    /// Writes the time and the trajectory of each row.
    void write_row_axes(Range trajectories);
    void publish_mean(const std::string& name, Field fields, std::size_t degrees_per_count);
    void publish_rmse(const std::string& name, const EstimateColumns& fields);

    const Setup& setup_;
    const Columns& columns_;
    Precision precision_;
    Sink& sink_;
    std::vector<double> totals_;
};

}  // namespace orrery::filter
