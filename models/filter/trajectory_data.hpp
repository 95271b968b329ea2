#pragma once

#include "models/estimation/signals.hpp"

namespace orrery::filter {

/// A range of trajectories or of steps.
using Range = batch::Field;

/// The data of one key, with one row for each step of each trajectory.
struct StepData {
    Place place;
    Setting::Data data;  ///< Null if the key is absent.
    std::size_t width = 1;
    bool is_shared = true;  ///< The same rows apply to all trajectories.

    explicit operator bool() const { return data != nullptr; }
    [[nodiscard]] const double* numbers() const { return reinterpret_cast<const double*>(data->bytes.data()); }
};

/// The user's data as B trajectories of up to T steps, whether given as arrays or as one long table.
class TrajectoryData {
public:
    /// Throws InputError.
    TrajectoryData(const Setting& keys, std::size_t states, std::size_t measured);

    /// Step by step: the trajectories never end, and their data come a `window` at a time.
    TrajectoryData(const Setting& keys, std::size_t trajectories);

    [[nodiscard]] std::size_t length(std::size_t trajectory) const {
        return first_row(trajectory + 1) - first_row(trajectory);
    }
    [[nodiscard]] std::size_t longest(Range trajectories) const;

    /// The steps of a trajectory that are in the `window`.
    [[nodiscard]] Range steps_of(std::size_t trajectory) const {
        return {window.first, is_table() ? length(trajectory) : window.count};
    }

    /// Results have the rows of one trajectory after those of another. This is where each begins.
    [[nodiscard]] std::size_t first_row(std::size_t trajectory) const {
        return is_table() ? (*starts)[trajectory] : trajectory * steps;
    }
    [[nodiscard]] std::size_t row_count() const { return first_row(count); }

    /// The place in the input of such a row.
    [[nodiscard]] std::size_t input_row(std::size_t row) const {
        return is_table() && row < table_rows_.size() ? table_rows_[row] : row;
    }

    [[nodiscard]] bool is_table() const { return starts != nullptr; }
    [[nodiscard]] double time(std::size_t trajectory, std::size_t step) const {
        return times ? *row(times, trajectory, step) : static_cast<double>(step) * dt;
    }

    /// The time of the step before, or at step 0 its own.
    [[nodiscard]] double time_before(std::size_t trajectory, std::size_t step) const;
    [[nodiscard]] bool has_own_times() const { return is_table() || has_own_intervals || (times && !times.is_shared); }

    /// Whether all trajectories have the same steps, times and inputs.
    [[nodiscard]] bool shares_steps() const;

    [[nodiscard]] const double* row(const StepData& series, std::size_t trajectory, std::size_t step) const {
        return series.numbers() + row_number(series.is_shared, trajectory, step) * series.width;
    }

    /// A prefix for messages, such as "row 3: ".
    [[nodiscard]] std::string where(std::size_t trajectory, std::size_t step, bool is_shared) const;

    /// For each trajectory, the rows of the wanted steps, padded with NaN after its last step.
    struct Rows {
        const double* first;
        std::size_t stride;
        std::vector<double> copy;
    };
    [[nodiscard]] Rows rows(const StepData& series, Range trajectories, Range wanted_steps) const;

    /// The times and inputs of these steps and trajectories.
    [[nodiscard]] estimation::ColumnValues known(Range trajectories, Range wanted_steps) const;

    std::size_t count = 0, steps = 0;
    bool is_ragged = false, is_dated = false;
    std::vector<std::string> labels;  ///< The trajectory labels of a long table.
    double dt;
    StepData measurements, truth, times;
    std::vector<StepData> inputs;
    std::shared_ptr<const std::vector<std::size_t>> starts;  ///< Of a long table: each `first_row`.

    Range window;                      ///< The steps that the data hold.
    std::vector<double> times_before;  ///< Of the step before the window, for each trajectory.
    bool has_own_intervals = false;    ///< Those times differ.

private:
    [[nodiscard]] std::size_t row_number(bool is_shared, std::size_t trajectory, std::size_t step) const {
        if (is_table()) return table_rows_[(*starts)[trajectory] + step];
        return (is_shared ? 0 : trajectory * window.count) + step - window.first;
    }

    void group_by(const Setting& key);
    StepData read(const Setting& key, std::size_t width, bool has_components);
    void agree(const Setting& key, std::size_t& extent, std::size_t found, const char* noun);

    std::vector<std::size_t> table_rows_;
    std::map<std::string, std::string> extent_keys_;  ///< The key that first set each extent, for messages.
};

}  // namespace orrery::filter
