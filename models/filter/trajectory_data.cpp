#include "models/filter/trajectory_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "compute/base/text.hpp"

namespace orrery::filter {

TrajectoryData::TrajectoryData(const Setting& keys, std::size_t states, std::size_t measured)
    : dt(keys["dt"].number()) {
    const Setting& simulate = keys["simulate"];
    if (simulate.given == keys["measurements"].given)
        keys["measurements"].refuse(
            simulate.given ? "there are both measurements and a simulation" : "there are no measurements",
            "Give either `measurements` or [setup.simulate].");
    if (keys["times"].given && keys["dt"].given) keys["dt"].refuse("there are both `times` and `dt`", "Remove one.");
    if (keys["trajectory"].given) group_by(keys["trajectory"]);
    measurements = read(keys["measurements"], measured, true);
    truth = read(keys["truth"], states, true);
    times = read(keys["times"], 1, false);
    is_dated = keys["times"].info().column(0).is_date;
    for (const Setting& input : keys["inputs"].items) inputs.push_back(read(input, 1, false));

    if (simulate["steps"].given) agree(simulate["steps"], steps, simulate["steps"].count(), "steps");
    if (simulate["trajectories"].given)
        agree(simulate["trajectories"], count, simulate["trajectories"].count(), "trajectories");
    if (steps == 0) simulate["steps"].refuse("this key is missing", "Give the number of steps, or `times`.");

    if (const Setting& mean = keys["initial"]["mean"]; mean.given && mean.reals().size() > states)
        agree(mean, count, mean.reals().size() / states, "trajectories");
    count = std::max<std::size_t>(count, 1);
    // A single row of times is shared by all trajectories, unless the measurements are a batch of one.
    if (count == 1 && times && times.data->shape == Shape{1, steps} && measurements &&
        measurements.data->shape.size() == 3)
        times.is_shared = false;
    window = {0, steps};
}

// A step's number is a random-number counter of 32 bits.
TrajectoryData::TrajectoryData(const Setting& keys, std::size_t trajectories)
    : count(trajectories), steps(UINT32_MAX), dt(keys["dt"].number()), inputs(keys["inputs"].items.size()) {}

std::size_t TrajectoryData::longest(Range trajectories) const {
    if (!is_ragged) return steps;
    std::size_t most = 0;
    for (std::size_t b = trajectories.first; b < trajectories.end(); ++b) most = std::max(most, length(b));
    return most;
}

double TrajectoryData::time_before(std::size_t trajectory, std::size_t step) const {
    if (step > window.first) return time(trajectory, step - 1);
    return step == 0 ? time(trajectory, 0) : times_before[trajectory];
}

void TrajectoryData::agree(const Setting& key, std::size_t& extent, std::size_t found, const char* noun) {
    const std::string& first_key = extent_keys_.emplace(noun, key.place.key).first->second;
    if (extent != 0 && extent != found)
        key.refuse(fmt::format("there are {} {} here, and {} in {}", found, noun, extent, first_key),
                   "Make the two agree.");
    extent = found;
}

void TrajectoryData::group_by(const Setting& key) {
    std::unordered_map<double, std::size_t> numbers;
    std::vector<std::size_t> owners;
    double last_label = NAN;
    for (const double label : key.reals()) {
        if (label == std::exchange(last_label, label)) {
            owners.push_back(owners.back());
            continue;
        }
        if (label != std::floor(label) || std::abs(label) >= 0x1p53)
            key.refuse(fmt::format("row {}: {} is not a whole number below 2^53", owners.size() + 1, label),
                       "Number the trajectories, or name them.");
        const auto [number, is_new] = numbers.try_emplace(label, numbers.size());
        owners.push_back(number->second);
        if (is_new) labels.push_back(key.info().column(0).label(label));
    }
    if (owners.empty()) key.refuse("the table has no rows", "Add at least one row.");
    std::vector<std::size_t> next(numbers.size() + 1);
    for (const std::size_t owner : owners) ++next[owner + 1];
    agree(key, count, numbers.size(), "trajectories");
    agree(key, steps, std::ranges::max(next), "steps");
    is_ragged = owners.size() != count * steps;
    std::partial_sum(next.begin(), next.end(), next.begin());
    starts = std::make_shared<const std::vector<std::size_t>>(next);
    table_rows_.resize(owners.size());
    for (std::size_t row = 0; row < owners.size(); ++row) table_rows_[next[owners[row]]++] = row;
}

StepData TrajectoryData::read(const Setting& key, std::size_t width, bool has_components) {
    if (!key.given) return {key.place};
    Shape shape = key.data()->shape;
    const auto refuse = [&](const std::string& hint) {
        key.refuse("the data have the shape " + format_shape(key.data()->shape), hint);
    };
    if (key.reals().empty()) refuse("Give at least one step.");
    if (has_components && shape.size() < 2) shape.push_back(1);
    if (has_components && shape.back() != width)
        refuse(
            fmt::format("The model has {0} components, so give a row of {0} columns for each step; `columns` picks "
                        "them from a file.",
                        width));
    if (has_components || (shape.size() == 2 && shape[1] == 1 && (steps != 1 || is_table()))) shape.pop_back();
    if (shape.size() == 2 && shape[0] == 1) shape.erase(shape.begin());
    if (is_table()) {
        if (shape != Shape{table_rows_.size()})
            refuse(fmt::format("Give a row for each of the {} labels in `trajectory`.", table_rows_.size()));
    } else {
        if (shape.empty() || shape.size() > 2) refuse("Give a row for each step, or such a table for each trajectory.");
        agree(key, steps, shape.back(), "steps");
        if (shape.size() == 2) agree(key, count, shape[0], "trajectories");
    }
    return {key.place, key.data(), width, !is_table() && shape.size() == 1};
}

bool TrajectoryData::shares_steps() const {
    return !has_own_times() && std::ranges::all_of(inputs, &StepData::is_shared);
}

std::string TrajectoryData::where(std::size_t trajectory, std::size_t step, bool is_shared) const {
    if (is_table() || is_shared) return fmt::format("row {}: ", row_number(is_shared, trajectory, step) + 1);
    return fmt::format("trajectory {}, row {}: ", trajectory, step + 1);
}

TrajectoryData::Rows TrajectoryData::rows(const StepData& series, Range trajectories, Range wanted_steps) const {
    if (!is_table())
        return {row(series, trajectories.first, wanted_steps.first),
                series.is_shared ? 0 : window.count * series.width};
    Rows found{nullptr, wanted_steps.count * series.width};
    found.copy.assign(trajectories.count * found.stride, NAN);
    for (std::size_t b = 0; b < trajectories.count; ++b) {
        for (std::size_t k = wanted_steps.first; k < std::min(wanted_steps.end(), length(trajectories.first + b)); ++k)
            std::copy_n(row(series, trajectories.first + b, k), series.width,
                        &found.copy[b * found.stride + (k - wanted_steps.first) * series.width]);
    }
    found.first = found.copy.data();
    return found;
}

estimation::ColumnValues TrajectoryData::known(Range trajectories, Range wanted_steps) const {
    using enum estimation::StepInput;
    estimation::ColumnValues values(first_input + inputs.size(),
                                    std::vector<double>(trajectories.count * wanted_steps.count));
    std::size_t at = 0;
    for (std::size_t b = trajectories.first; b < trajectories.end(); ++b) {
        for (std::size_t k = wanted_steps.first; k < wanted_steps.end(); ++k, ++at) {
            values[step_time][at] = NAN;
            if (k >= length(b)) continue;
            values[step_time][at] = time(b, k);
            values[step_length][at] = times ? time(b, k) - time_before(b, k) : dt;
            values[step_exists][at] = 1;
            values[step_is_followed][at] = k + 1 < length(b) ? 1 : 0;
            for (std::size_t j = 0; j < inputs.size(); ++j) values[first_input + j][at] = *row(inputs[j], b, k);
        }
    }
    return values;
}

}  // namespace orrery::filter
