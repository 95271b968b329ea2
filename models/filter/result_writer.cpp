#include "models/filter/result_writer.hpp"

#include <algorithm>
#include <cmath>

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
    const TrajectoryData& data = setup_.data;
    const Reals& position = setup_.system.sensor.position;
    if (columns_.measured_position.count > 0) {
        constexpr std::size_t together = 4096;
        estimation::StepFunctions at_steps(position);
        for (std::size_t first = 0; first < data.steps; first += together) {
            const auto rows = at_steps.rows(data.known({0, 1}, {first, std::min(together, data.steps - first)}));
            sink_.write("sensor_position", first * position.size(), std::as_bytes(std::span(rows)));
        }
        sink_.commit("sensor_position", data.steps);
    }
    const std::string axis = step_axis(setup_);
    sink_.write_in_place(axis, 0, data.steps * sizeof(double), [&, counts = axis == "step"](std::span<std::byte> to) {
        auto* values = reinterpret_cast<double*>(to.data());
        for (std::size_t k = 0; k < data.steps; ++k) values[k] = counts ? static_cast<double>(k) : data.time(0, k);
    });
    sink_.commit(axis, data.steps);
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
    if (!segment.is_last || group.offspring.empty()) return;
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
                 segment.steps.first,
                 dataset.element == ElementType::int64});
    }
    if (segment.is_last) {
        add({"final_state", true, {columns_.final_state}});
        add({"final_covariance", true, {columns_.final_covariance}});
    }
    group.outputs.resize(count);
}

void ResultWriter::write_rows(const Output& output, std::size_t trajectory, std::span<const std::byte> rows) {
    const TrajectoryData& data = setup_.data;
    const std::size_t width = output.row.field.count, steps = output.row.repeats,
                      count = rows.size() / (steps * width * real_bytes(precision_));
    if (output.is_final) {
        sink_.write(output.name, trajectory * width, rows);
        return;
    }
    std::vector<std::int64_t> integers;
    if (output.is_integer) {
        std::ranges::transform(widened_from(precision_, rows), std::back_inserter(integers),
                               [](double flag) { return flag > 0 ? 1 : 0; });
        rows = std::as_bytes(std::span(integers));
    }
    if (steps == data.steps && !data.is_ragged) {
        write_steps(output.name, data.first_row(trajectory), count * steps, width, rows);
        return;
    }
    const std::size_t row_bytes = rows.size() / (count * steps);
    for (std::size_t b = trajectory; b < trajectory + count; ++b, rows = rows.subspan(steps * row_bytes)) {
        if (data.length(b) <= output.first_step) continue;
        const std::size_t valid = std::min(steps, data.length(b) - output.first_step);
        write_steps(output.name, data.first_row(b) + output.first_step, valid, width, rows.first(valid * row_bytes));
    }
}

void ResultWriter::write_steps(const std::string& name, std::size_t first_row, std::size_t rows, std::size_t width,
                               std::span<const std::byte> values) {
    if (!setup_.is_in_rows || !setup_.data.is_table()) {
        sink_.write(name, first_row * width, values);
        return;
    }
    std::vector<DatasetPart> parts;
    for (std::size_t k = 0, row_bytes = values.size() / rows; k < rows;) {
        const std::size_t begin = k, place = setup_.data.input_row(first_row + k);
        while (k < rows && setup_.data.input_row(first_row + k) == place + k - begin) ++k;
        parts.push_back({place * width, values.subspan(begin * row_bytes, (k - begin) * row_bytes)});
    }
    sink_.write_parts(name, parts);
}

void ResultWriter::write_row_axes(Range trajectories) {
    const TrajectoryData& data = setup_.data;
    const std::size_t first = data.first_row(trajectories.first), rows = data.first_row(trajectories.end()) - first;
    std::vector<double> times;
    std::vector<std::int64_t> owners;
    times.reserve(rows);
    for (std::size_t b = trajectories.first; b < trajectories.end(); ++b) {
        for (std::size_t k = 0, end = data.length(b); k < end; ++k) times.push_back(data.time(b, k));
        if (setup_.is_in_rows) owners.resize(times.size(), static_cast<std::int64_t>(b));
    }
    write_steps("time", first, rows, 1, std::as_bytes(std::span(times)));
    if (setup_.is_in_rows) write_steps("row_trajectory", first, rows, 1, std::as_bytes(std::span(owners)));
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
    const auto append = [&](const char* name, const auto& values) {
        sink_.write(name, trajectories.first, std::as_bytes(std::span(values)));
        sink_.commit(name, trajectories.end());
    };
    append("log_likelihood", likelihoods);
    append("failed_step", failed_steps);
    if (setup_.particles == 0) append("rejected", rejected);
    std::vector<std::string> written{"final_state", "final_covariance"}, per_step;
    if (!group.offspring.empty()) written.insert(written.end(), {"particles", "log_weights", "offspring"});
    for (const std::string& name : written) sink_.commit(name, trajectories.end());

    if (step_axis(setup_) == "step") {
        write_row_axes(trajectories);
        per_step.emplace_back("time");
    }
    if (setup_.is_in_rows) per_step.emplace_back("row_trajectory");
    for (const StepDataset& one : columns_.step_datasets) per_step.push_back(one.dataset.name);
    // Trajectories are numbered as they first appear, so all input rows before the next one's first are done.
    const std::size_t rows_done = setup_.data.input_row(setup_.data.first_row(trajectories.end()));
    for (const std::string& name : per_step) sink_.commit(name, setup_.is_in_rows ? rows_done : trajectories.end());
}

/// `fields` are a sum, a count and, optionally, the degrees of freedom.
void ResultWriter::publish_mean(const std::string& name, Field fields, std::size_t degrees_per_count) {
    const std::size_t steps = setup_.data.steps, width = columns_.totals.width;
    const double* const first = totals_.data() + fields.first;
    sink_.write_in_place(name, 0, steps * sizeof(double), [&](std::span<std::byte> to) {
        auto* means = reinterpret_cast<double*>(to.data());
        for (std::size_t k = 0; k < steps; ++k) means[k] = first[k * width] / first[k * width + 1];
    });
    using Interval = std::array<double, 2>;
    sink_.write_in_place(name + "_interval", 0, steps * sizeof(Interval), [&](std::span<std::byte> to) {
        std::map<std::pair<double, double>, Interval> known{{{0, 0}, {NAN, NAN}}};
        auto last = known.begin();
        for (std::size_t k = 0; k < steps; ++k) {
            const double count = first[k * width + 1], degrees = fields.count > 2
                                                                     ? first[k * width + 2]
                                                                     : count * static_cast<double>(degrees_per_count);
            const std::pair key(count, degrees);
            if (key != last->first) last = known.find(key);
            if (last == known.end()) {
                const auto edge = [&](double probability) {
                    return degrees == 0 ? NAN : estimation::chi_square_quantile(probability, degrees) / count;
                };
                last = known.emplace(key, Interval{edge(0.025), edge(0.975)}).first;
            }
            reinterpret_cast<Interval*>(to.data())[k] = last->second;
        }
    });
    sink_.commit(name, steps);
    sink_.commit(name + "_interval", steps);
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

Innovations ResultWriter::innovations() const {
    Innovations sums;
    for (std::size_t at = columns_.nis_totals.first; setup_.particles == 0 && at < totals_.size();
         at += columns_.totals.width)
        sums = {sums.nis + totals_[at], sums.count + totals_[at + 1], sums.degrees + totals_[at + 2]};
    return sums;
}

}  // namespace orrery::filter
