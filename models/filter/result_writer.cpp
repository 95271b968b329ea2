#include "models/filter/result_writer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/data/text_dataset.hpp"

namespace orrery::filter {

ResultWriter::ResultWriter(const Setup& setup, const Columns& columns, Precision precision, Sink& sink)
    : setup_(setup),
      columns_(columns),
      precision_(precision),
      sink_(sink),
      totals_(setup.data.steps * columns.totals.width) {}

void ResultWriter::publish_inputs() {
    if (!setup_.data.labels.empty()) publish_labels(sink_, "label", setup_.data.labels);
    auto known = setup_.data.known({0, 1}, {0, setup_.data.steps});
    if (columns_.measured_position.count > 0) {
        const auto position = estimation::values_in(known, setup_.system.sensor.position);
        std::vector<double> rows;
        for (std::size_t at = 0; at < setup_.data.steps * position.size(); ++at)
            rows.push_back(position[at % position.size()][at / position.size()]);
        sink_.publish("sensor_position", rows, position.size());
    }
    std::vector<double>& axis = known[estimation::step_time];
    if (setup_.data.has_own_times()) std::iota(axis.begin(), axis.end(), 0.0);
    sink_.publish(step_axis(setup_), axis);
}

void ResultWriter::write_reals(const std::string& name, std::size_t first, std::span<const double> values) {
    precision_ == Precision::float64 ? sink_.write(name, first, std::as_bytes(values))
                                     : sink_.write(name, first, rounded_to(precision_, values));
}

void ResultWriter::add_segment(const TrajectoryGroup& group, const Segment& segment) {
    const std::size_t width = columns_.totals.width;
    const Field smoothed{columns_.smoothed.square_errors.first, 2 * columns_.smoothed.square_errors.count};
    for (std::size_t block = 0; block < group.totals.size(); block += segment.steps.count * width) {
        for (std::size_t at = 0; at < segment.steps.count * width; at += width) {
            for (std::size_t column = 0; column < width; ++column) {
                if (column - smoothed.first < smoothed.count ? segment.backwards : segment.forwards)
                    totals_[segment.steps.first * width + at + column] += group.totals[block + at + column];
            }
        }
    }
    if (!segment.forwards) return;
    if (group.trajectories.first == 0 && cloud_size(setup_) > 0) {
        sink_.write("cloud", segment.steps.first * cloud_size(setup_) * setup_.states(), group.cloud);
        sink_.commit("cloud", segment.steps.end());
    }
    if (segment.steps.end() < setup_.data.steps || group.offspring.empty()) return;
    const std::size_t first = group.trajectories.first * setup_.particles;
    write_reals("particles", first * setup_.states(), group.final_particles);
    write_reals("log_weights", first, group.log_weights);
    sink_.write("offspring", first, std::as_bytes(std::span(group.offspring)));
}

void ResultWriter::list_outputs(TrajectoryGroup& group, const Segment& segment) const {
    std::size_t count = 0;
    const auto add = [&](Output output) {
        // The memory of the last segment's rows serves again.
        if (count == group.outputs.size()) group.outputs.emplace_back();
        output.rows = std::move(group.outputs[count].rows);
        group.outputs[count++] = std::move(output);
    };
    for (const auto& [dataset, field, is_smoothed] : columns_.step_datasets) {
        if (is_smoothed ? segment.backwards : segment.forwards)
            add({dataset.name,
                 false,
                 {field, segment.steps.count, columns_.record.width},
                 segment.steps.first * field.count,
                 dataset.entry_size(),
                 dataset.element == ElementType::int64});
    }
    if (segment.forwards && segment.steps.end() == setup_.data.steps) {
        add({"final_state", true, {columns_.final_state}, 0, columns_.final_state.count});
        add({"final_covariance", true, {columns_.final_covariance}, 0, columns_.final_covariance.count});
    }
    group.outputs.resize(count);
}

void ResultWriter::write_rows(const Output& output, std::size_t trajectory, std::span<const std::byte> rows) {
    const std::size_t length = output.row.length(),
                      pieces = length == output.entry_size ? 1 : rows.size() / (length * real_bytes(precision_));
    std::vector<std::int64_t> integers;
    if (output.is_integer) {
        std::ranges::transform(widened_from(precision_, rows), std::back_inserter(integers),
                               [](double flag) { return flag > 0 ? 1 : 0; });
        rows = std::as_bytes(std::span(integers));
    }
    for (std::size_t b = 0, bytes = rows.size() / pieces; b < pieces; ++b)
        sink_.write(output.name, (trajectory + b) * output.entry_size + output.first, rows.subspan(b * bytes, bytes));
}

void ResultWriter::finish_group(const TrajectoryGroup& group) {
    const Range trajectories = group.trajectories;
    std::vector<double> likelihoods;
    std::vector<std::int64_t> failed_steps, rejected;
    for (std::size_t b = trajectories.first; b < trajectories.end(); ++b) {
        const double* statistics = &group.statistics[(b - trajectories.first) * Columns::statistic_count];
        const std::size_t finite_steps =
            setup_.data.length(b) - static_cast<std::size_t>(statistics[Columns::failed_steps]);
        const bool has_failed = finite_steps < setup_.data.length(b);
        likelihoods.push_back(has_failed ? NAN : statistics[Columns::likelihood]);
        failed_steps.push_back(has_failed ? static_cast<std::int64_t>(finite_steps) : -1);
        rejected.push_back(static_cast<std::int64_t>(statistics[Columns::rejected]));
    }
    const auto append = [&](const char* name, const auto& values, std::size_t width = 1) {
        sink_.write(name, trajectories.first * width, std::as_bytes(std::span(values)));
        sink_.commit(name, trajectories.end());
    };
    append("log_likelihood", likelihoods);
    append("failed_step", failed_steps);
    if (setup_.particles == 0) append("rejected", rejected);
    if (setup_.data.has_own_times())
        append("time", setup_.data.known(trajectories, {0, setup_.data.steps})[estimation::step_time],
               setup_.data.steps);
    std::vector<std::string> written{"final_state", "final_covariance"};
    if (!group.offspring.empty()) written.insert(written.end(), {"particles", "log_weights", "offspring"});
    for (const StepDataset& per_step : columns_.step_datasets) written.push_back(per_step.dataset.name);
    for (const std::string& name : written) sink_.commit(name, trajectories.end());
}

/// `fields` are a sum, a count and, optionally, the degrees of freedom.
void ResultWriter::publish_mean(const std::string& name, Field fields, std::size_t degrees_per_count) {
    std::vector<double> means, intervals;
    std::map<double, std::array<double, 2>> quantiles{{0, {NAN, NAN}}};
    for (std::size_t at = fields.first; at < totals_.size(); at += columns_.totals.width) {
        const double count = totals_[at + 1],
                     degrees = fields.count > 2 ? totals_[at + 2] : count * static_cast<double>(degrees_per_count);
        if (!quantiles.contains(degrees))
            quantiles[degrees] = {estimation::chi_square_quantile(0.025, degrees),
                                  estimation::chi_square_quantile(0.975, degrees)};
        means.push_back(totals_[at] / count);
        intervals.insert(intervals.end(), {quantiles[degrees][0] / count, quantiles[degrees][1] / count});
    }
    sink_.publish(name, means);
    sink_.publish(name + "_interval", intervals, 2);
}

void ResultWriter::publish_rmse(const std::string& name, const EstimateColumns& fields) {
    std::vector<double> roots;
    for (std::size_t at = 0; at < totals_.size(); at += columns_.totals.width) {
        for (std::size_t k = 0; k < setup_.states(); ++k)
            roots.push_back(
                std::sqrt(totals_[at + fields.square_errors.first + k] / totals_[at + fields.error_counts.first + k]));
    }
    sink_.publish(name, roots, setup_.states());
}

void ResultWriter::publish_scores() {
    if (setup_.particles == 0) publish_mean("anis", columns_.nis_totals, 0);
    if (!setup_.has_truth()) return;
    publish_mean("anees", columns_.nees_totals, setup_.states());
    publish_rmse("rmse", columns_.filtered);
    if (setup_.smooths) publish_rmse("smoothed_rmse", columns_.smoothed);
}

double ResultWriter::total_over_steps(std::size_t column) const {
    double sum = 0;
    for (std::size_t at = column; at < totals_.size(); at += columns_.totals.width) sum += totals_[at];
    return sum;
}

Innovations ResultWriter::innovations() const {
    if (setup_.particles > 0) return {};
    const std::size_t first = columns_.nis_totals.first;
    return {total_over_steps(first), total_over_steps(first + 1), total_over_steps(first + 2)};
}

}  // namespace orrery::filter
