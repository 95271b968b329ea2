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

    /// Writes the rest.
    void add_segment(const TrajectoryGroup& group, const Segment& segment);
    void finish_group(const TrajectoryGroup& group);
    void publish_scores();

    [[nodiscard]] Innovations innovations() const;

private:
    void write_reals(const std::string& name, std::size_t first, std::span<const double> values);
    void publish_mean(const std::string& name, Field fields, std::size_t degrees_per_count);
    void publish_rmse(const std::string& name, const EstimateColumns& fields);
    [[nodiscard]] double total_over_steps(std::size_t column) const;

    const Setup& setup_;
    const Columns& columns_;
    Precision precision_;
    Sink& sink_;
    std::vector<double> totals_;
};

}  // namespace orrery::filter
