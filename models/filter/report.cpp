#include "models/filter/report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/data/text_dataset.hpp"

namespace orrery::filter {
namespace {

/// P, from a belief's packed spread.
void fill_covariance(const double* spread, std::size_t n, estimation::Form form, double* to) {
    for (std::size_t i = 0; i < n; ++i) {
        const double* row = spread + estimation::triangle_size(i);
        for (std::size_t j = 0; j <= i; ++j) {
            to[i * n + j] = to[j * n + i] =
                form == estimation::Form::covariance
                    ? row[j]
                    : std::inner_product(row, row + j + 1, spread + estimation::triangle_size(j), 0.0);
        }
    }
}

}  // namespace

Report::Report(const Setup& setup, const Columns& columns, Precision precision, Sink& sink, const Checkpoint* resume)
    : setup_(setup),
      columns_(columns),
      precision_(precision),
      sink_(sink),
      totals_(setup.data.steps * columns.totals.width) {
    if (resume == nullptr) {
        if (!setup.data.labels.empty()) publish_labels(sink, "label", setup.data.labels);
        publish_steps();
        return;
    }
    totals_ = resume->get<double>("totals");
}

void Report::save(Checkpoint& checkpoint) const {
    checkpoint.put("totals", totals_);
}

void Report::publish_steps() {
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

void Report::write_reals(const std::string& name, std::size_t first, std::span<const double> values) {
    precision_ == Precision::float64 ? sink_.write(name, first, std::as_bytes(values))
                                     : sink_.write(name, first, rounded_to(precision_, values));
}

void Report::take_leg(const Wave& wave, const Leg& leg) {
    const std::size_t width = columns_.totals.width;
    const Field smoothed{columns_.smoothed.square_errors.first, 2 * columns_.smoothed.square_errors.count};
    for (std::size_t block = 0; block < wave.totals.size(); block += leg.steps.count * width) {
        for (std::size_t at = 0; at < leg.steps.count * width; at += width) {
            for (std::size_t column = 0; column < width; ++column) {
                if (column - smoothed.first < smoothed.count ? leg.backwards : leg.forwards)
                    totals_[leg.steps.first * width + at + column] += wave.totals[block + at + column];
            }
        }
    }
    write_tracks(wave, leg);
    if (!leg.forwards) return;
    if (wave.trajectories.first == 0 && cloud_size(setup_) > 0) {
        sink_.write("cloud", leg.steps.first * cloud_size(setup_) * setup_.states(), wave.cloud);
        sink_.commit("cloud", leg.steps.end());
    }
    if (leg.steps.end() == setup_.data.steps) write_final_beliefs(wave);
}

void Report::write_tracks(const Wave& wave, const Leg& leg) {
    const std::size_t steps = setup_.data.steps, pieces = leg.steps.count == steps ? 1 : wave.trajectories.count;
    for (std::size_t t = 0; t < columns_.tracks.size(); ++t) {
        const Track& track = columns_.tracks[t];
        if (!(track.is_smoothed ? leg.backwards : leg.forwards)) continue;
        std::span<const std::byte> bytes = wave.tracks[t];
        std::vector<std::int64_t> integers;
        if (track.dataset.element == ElementType::int64) {
            std::ranges::transform(widened_from(precision_, bytes), std::back_inserter(integers),
                                   [](double flag) { return flag > 0 ? 1 : 0; });
            bytes = std::as_bytes(std::span(integers));
        }
        for (std::size_t b = 0, length = bytes.size() / pieces; b < pieces; ++b)
            sink_.write(track.dataset.name,
                        ((wave.trajectories.first + b) * steps + leg.steps.first) * track.field.count,
                        bytes.subspan(b * length, length));
    }
}

void Report::write_final_beliefs(const Wave& wave) {
    const std::size_t n = setup_.states(), first = wave.trajectories.first;
    std::vector<double> states(wave.trajectories.count * n), covariances(states.size() * n);
    for (std::size_t b = 0; b < wave.trajectories.count; ++b) {
        const double* belief = &wave.final_beliefs[b * columns_.belief.count];
        double* covariance = &covariances[b * n * n];
        std::copy_n(belief, n, &states[b * n]);
        fill_covariance(belief + n, n, columns_.form, covariance);
        if (std::isnan(belief[0])) std::fill_n(covariance, n * n, NAN);
    }
    write_reals("final_state", first * n, states);
    write_reals("final_covariance", first * n * n, covariances);
    if (wave.offspring.empty()) return;
    write_reals("particles", first * setup_.particles * n, wave.final_particles);
    write_reals("log_weights", first * setup_.particles, wave.log_weights);
    sink_.write("offspring", first * setup_.particles, std::as_bytes(std::span(wave.offspring)));
}

void Report::finish_wave(const Wave& wave) {
    const Range trajectories = wave.trajectories;
    std::vector<double> likelihoods;
    std::vector<std::int64_t> failed_steps, rejected;
    for (std::size_t b = trajectories.first; b < trajectories.end(); ++b) {
        const double* tallies = &wave.tallies[(b - trajectories.first) * Columns::tally_count];
        const auto finite_steps = static_cast<std::size_t>(tallies[Columns::finite_steps]);
        const bool has_failed = finite_steps < setup_.data.length(b);
        likelihoods.push_back(has_failed ? NAN : tallies[Columns::likelihood]);
        failed_steps.push_back(has_failed ? static_cast<std::int64_t>(finite_steps) : -1);
        rejected.push_back(static_cast<std::int64_t>(tallies[Columns::rejected]));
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
    if (!wave.offspring.empty()) written.insert(written.end(), {"particles", "log_weights", "offspring"});
    for (const Track& track : columns_.tracks) written.push_back(track.dataset.name);
    for (const std::string& name : written) sink_.commit(name, trajectories.end());
}

/// The fields are a sum and a count, and perhaps the degrees of freedom.
void Report::publish_mean(const std::string& name, Field fields, std::size_t degrees_a_count) {
    std::vector<double> means, intervals;
    std::map<double, std::array<double, 2>> quantiles{{0, {NAN, NAN}}};
    for (std::size_t at = fields.first; at < totals_.size(); at += columns_.totals.width) {
        const double count = totals_[at + 1],
                     degrees = fields.count > 2 ? totals_[at + 2] : count * static_cast<double>(degrees_a_count);
        if (!quantiles.contains(degrees))
            quantiles[degrees] = {estimation::chi_square_quantile(0.025, degrees),
                                  estimation::chi_square_quantile(0.975, degrees)};
        means.push_back(totals_[at] / count);
        intervals.insert(intervals.end(), {quantiles[degrees][0] / count, quantiles[degrees][1] / count});
    }
    sink_.publish(name, means);
    sink_.publish(name + "_interval", intervals, 2);
}

void Report::publish_rmse(const std::string& name, const EstimateColumns& fields) {
    std::vector<double> roots;
    for (std::size_t at = 0; at < totals_.size(); at += columns_.totals.width) {
        for (std::size_t k = 0; k < setup_.states(); ++k)
            roots.push_back(
                std::sqrt(totals_[at + fields.square_errors.first + k] / totals_[at + fields.error_counts.first + k]));
    }
    sink_.publish(name, roots, setup_.states());
}

void Report::publish_scores() {
    if (setup_.particles == 0) publish_mean("anis", columns_.nis_totals, 0);
    if (!setup_.has_truth()) return;
    publish_mean("anees", columns_.nees_totals, setup_.states());
    publish_rmse("rmse", columns_.filtered);
    if (setup_.smooths) publish_rmse("smoothed_rmse", columns_.smoothed);
}

double Report::total_over_steps(std::size_t column) const {
    double sum = 0;
    for (std::size_t at = column; at < totals_.size(); at += columns_.totals.width) sum += totals_[at];
    return sum;
}

Innovations Report::innovations() const {
    if (setup_.particles > 0) return {};
    const std::size_t first = columns_.nis_totals.first;
    return {total_over_steps(first), total_over_steps(first + 1), total_over_steps(first + 2)};
}

}  // namespace orrery::filter
