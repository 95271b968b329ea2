#include <fmt/format.h>

#include <bit>
#include <deque>

#include "compute/base/text.hpp"
#include "models/filter/block.hpp"
#include "models/filter/diagnostics.hpp"
#include "models/filter/linear/step_rows.hpp"

namespace orrery::filter {
namespace {

/// What the filters keep between steps. It is on the host.
struct FilterState {
    TrajectoryGroup group;            ///< Its `steps` are those taken so far. Only a linear engine has no state in it.
    std::vector<LinearState> linear;  ///< For each filter.
    std::vector<double> times;        ///< Of the last step, for each filter.
    bool has_times = false, is_single = true, has_warned = false;
    Innovations innovations;
};

/// Takes all filters through one step.
class OnlineEngine : public Polymorphic {
public:
    /// `totals` receives those of the step.
    virtual void step(FilterState& state, double* totals) = 0;

    /// A row of this field of `Columns::record` for each filter.
    virtual void read(Field field, double* rows) const = 0;
};

class BatchEngine : public OnlineEngine {
public:
    BatchEngine(const Setup& setup, const Target& target)
        : programs_(setup, target),
          takes_turns_(setup.particles > 0 && target.is_cpu()),
          block_(programs_, takes_turns_ ? 1 : setup.data.count, 1) {}

    void step(FilterState& state, double* totals) override {
        TrajectoryGroup& group = state.group;
        const std::size_t count = group.trajectories.count;
        group.carried.resize(count * programs_.columns.carried.width);
        group.notes.resize(count * TrajectoryGroup::kept_notes);
        group.particles.resize(count * programs_.setup.particles * (programs_.setup.states() + 1));
        group.segments_done = group.steps;
        if (!takes_turns_) {
            block_.run(group, group.trajectories, {{group.steps, 1}}, totals);
            return;
        }
        const std::size_t width = programs_.columns.record.width;
        records_.resize(count * width);
        for (std::size_t b = 0; b < count; ++b) {
            block_.run(group, {b, 1}, {{group.steps, 1}}, totals);
            block_.download({0, width}, &records_[b * width]);
        }
    }

    void read(Field field, double* rows) const override {
        if (!takes_turns_) block_.download(field, rows);
        for (std::size_t at = field.first; at < records_.size(); at += programs_.columns.record.width)
            rows = std::copy_n(&records_[at], field.count, rows);
    }

private:
    Programs programs_;
    bool takes_turns_;  ///< The CPU has one cloud at a time.
    Block block_;
    std::vector<double> records_;  ///< Of those clouds.
};

class LinearEngine : public OnlineEngine {
public:
    LinearEngine(const Setup& setup, const Columns& columns, const Target& target)
        : columns_(columns),
          forward_(setup, *setup.large_system, target),
          rows_(setup, columns, forward_.covariances.product) {}

    void step(FilterState& state, double* totals) override {
        rows_.clear();
        std::fill_n(totals, columns_.totals.width, 0);
        for (std::size_t b = 0; b < state.group.trajectories.count; ++b) {
            if (b == state.linear.size()) state.linear.push_back(forward_.initial(b));
            forward_.advance(state.linear[b], b, 1,
                             [&](const SharedSteps& steps) { rows_.add_filtered(b, steps, totals); });
            std::ranges::copy(state.linear[b].statistics, &state.group.statistics[b * Columns::statistic_count]);
        }
    }

    void read(Field field, double* rows) const override { std::ranges::copy(rows_.rows_of(field), rows); }

private:
    const Columns& columns_;
    ForwardPass forward_;
    StepRows rows_;
};

/// Filters that get their measurements as they come. They are in square-root form, since they cannot start again.
class OnlineFilter : public OnlineSolver {
public:
    OnlineFilter(const Setup& setup, const Parameters& parameters, const OnlineContext& context)
        : setup_(setup.keys, parameters, {}),
          target_(context.target),
          sink_(context.sink),
          columns_(setup_, target_.precision),
          diagnostics_(setup_, columns_, target_.precision, sink_),
          totals_(columns_.totals.width) {
        if (context.previous != nullptr) {
            take_over(static_cast<OnlineFilter&>(*context.previous));
        } else if (setup_.keys["measurements"].given) {
            take_data_of_project(context.budget);
        }
    }

    void step(const StepArguments& arguments, Budget& budget) override {
        TrajectoryData& data = setup_.data;
        const bool shared_steps = data.shares_steps();
        set_window(arguments);
        check_data(setup_);
        check_noise(setup_);
        if (state_.group.steps == 0) begin(arguments);
        if (!engine_ || shared_steps != data.shares_steps()) make_engine();
        while (state_.group.steps < data.window.end()) {
            if (state_.group.steps > data.window.first) budget.poll();
            take_step();
        }
    }

    void publish(std::string_view dataset) override {
        if (state_.group.steps == 0)
            throw InputError("the filter has taken no step yet", "Give it a measurement first.");
        const std::size_t count = setup_.data.count;
        const auto write = [&](const std::string& name, std::size_t width, Precision precision, auto fill) {
            if (name != dataset) return;
            rows_.resize(count * width);
            fill();
            sink_.write_rounded(name, 0, rows_, precision);
            sink_.commit(name, count);
        };
        for (const StepDataset& one : columns_.step_datasets) {
            if (has_stepped_ && one.dataset.element != ElementType::int64)
                write(one.dataset.name, one.field.count, target_.precision,
                      [&] { engine_->read(one.field, rows_.data()); });
        }
        write("time", 1, Precision::float64, [&] { rows_ = state_.times; });
        write("log_likelihood", 1, Precision::float64, [&] {
            for (std::size_t b = 0; b < count; ++b) {
                const double* statistics = &state_.group.statistics[b * Columns::statistic_count];
                rows_[b] = statistics[Columns::failed_steps] > 0 ? NAN : statistics[Columns::likelihood];
            }
        });
    }

private:
    void take_over(OnlineFilter& previous) {
        const Setup& before = previous.setup_;
        if (previous.state_.group.steps == 0) return;
        if (before.states() != setup_.states() || before.system.sensor.size() != setup_.system.sensor.size())
            refuse_change_of("the number of states or of measured components");
        if (before.particles != setup_.particles || before.has_graphs != setup_.has_graphs)
            refuse_change_of("the kind of filter or the number of particles");
        if (before.data.dt != setup_.data.dt) refuse_change_of("`dt`");
        for (const StepDataset& one : previous.columns_.step_datasets) previous.publish(one.dataset.name);
        state_ = std::move(previous.state_);
        setup_.data.count = before.data.count;
        for (const LinearState& one : state_.linear) {  // These belong to the earlier matrices.
            one.covariance->is_steady = false;
            one.covariance->successors.clear();
        }

        // The other columns only serve the checks of rounding, or of a cloud's diversity.
        std::vector<double>& carried = state_.group.carried;
        const std::size_t width = previous.columns_.carried.width;
        if (carried.empty() || width == columns_.carried.width) return;
        const std::vector<double> rows =
            std::exchange(carried, std::vector<double>(before.data.count * columns_.carried.width));
        for (std::size_t b = 0; b < before.data.count; ++b)
            std::copy_n(&rows[b * width], columns_.belief.count, &carried[b * columns_.carried.width]);
    }

    /// The measurements that the project has are the first steps.
    void take_data_of_project(Budget& budget) {
        const TrajectoryData given(setup_.keys, setup_.states(), setup_.system.sensor.size());
        std::deque<Shape> shapes{
            {given.measurements.is_shared ? 1 : given.count, given.steps, given.measurements.width}};
        std::deque<std::string> names;
        std::vector<StepArgument> arguments{{"measurements", shapes[0], setup_.keys["measurements"].reals()}};
        const auto add = [&](const std::string& name, const StepData& series) {
            arguments.push_back(
                {names.emplace_back(name),
                 shapes.emplace_back(series.is_shared ? Shape{given.steps} : Shape{given.count, given.steps}),
                 {series.numbers(), series.data->size()}});
        };
        if (given.times) add("time", given.times);
        for (std::size_t k = 0; k < given.inputs.size(); ++k)
            add("inputs." + setup_.keys["inputs"].items[k].name, given.inputs[k]);
        step({arguments}, budget);
    }

    /// Points the setup's data at the arguments, for as long as this step lasts.
    void set_window(const StepArguments& arguments) {
        TrajectoryData& data = setup_.data;
        const StepArgument& measured = arguments["measurements"];
        const std::size_t m = setup_.system.sensor.size(), rank = measured.shape.size(), done = state_.group.steps;
        if (rank > 3 || measured.values.empty() ||
            ((rank == 0 ? 1 : measured.shape.back()) != m && (rank > 1 || m > 1)))
            measured.refuse("the data have the shape " + format_shape({measured.shape.begin(), measured.shape.end()}),
                            fmt::format("Give ({0}), or (B, {0}) for B filters, or (B, T, {0}) for T steps.", m));
        const std::size_t steps = rank == 3 ? measured.shape[1] : 1, count = measured.values.size() / (steps * m);
        if (count != data.count && (done > 0 || (setup_.prior.mean && !setup_.prior.mean.is_shared)))
            measured.refuse(
                fmt::format("there are measurements for {} filters, and {} were started", count, data.count),
                "Give a row for each, with NaN where nothing was measured.");
        if (done + steps >= data.steps) measured.refuse("a filter can take 4 billion steps", "Start another.");

        const auto point_at = [&](StepData& series, const StepArgument& argument, std::size_t width) {
            const std::size_t size = argument.values.size() / width;
            if (size != steps && size != count * steps)
                argument.refuse(fmt::format("there are {} values for {} steps of {} filters", size, steps, count),
                                "Give one for each step, or one for each step of each filter.");
            if (series.place.key.empty()) series.place.key = argument.name;
            series.data = std::make_shared<const ArrayView>(ElementType::float64, Shape{argument.values.size()},
                                                            argument.values.data());
            series.width = width;
            series.is_shared = size == steps;
        };
        const StepArgument* time = arguments.find("time");
        if (time != nullptr && setup_.keys["dt"].given)
            time->refuse("there are both `time` and `dt`", "Leave one out.");
        if (done > 0 && state_.has_times != (time != nullptr))
            throw InputError("only some steps have a time", "Give a time with every step, or with none.",
                             {.key = "time"});
        point_at(data.measurements, measured, m);
        data.times.data.reset();
        if (time != nullptr) point_at(data.times, *time, 1);
        const std::vector<Setting>& inputs = setup_.keys["inputs"].items;
        for (std::size_t k = 0; k < inputs.size(); ++k)
            point_at(data.inputs[k], arguments["inputs." + inputs[k].name], 1);
        if (arguments.all.size() > (time != nullptr ? 2 : 1) + inputs.size())
            throw InputError("an input is not declared", "Declare each in the setup, with an empty list.",
                             {.key = "inputs"});
        data.count = count;
        data.window = {done, steps};
        data.times_before = state_.times;
        // Filters that once had their own times have their own intervals, also to a time that they share.
        data.has_own_intervals = std::ranges::adjacent_find(state_.times, std::not_equal_to()) != state_.times.end();
    }

    void begin(const StepArguments& arguments) {
        const std::size_t count = setup_.data.count;
        state_.group.trajectories = {0, count};
        state_.group.statistics.assign(count * Columns::statistic_count, 0);
        state_.times.resize(count);
        state_.has_times = static_cast<bool>(setup_.data.times);
        state_.is_single = count == 1 && arguments["measurements"].shape.size() != 2;

        std::vector<Dataset> datasets{{"time", ElementType::float64, {count}, {}, "s"},
                                      {"log_likelihood", ElementType::float64, {count}}};
        for (const StepDataset& one : columns_.step_datasets) {
            if (one.dataset.element == ElementType::int64) continue;
            Dataset& dataset = datasets.emplace_back(one.dataset);
            if (!setup_.is_in_rows) dataset.shape.erase(dataset.shape.begin());
            dataset.shape[0] = count;
            dataset.scales.clear();
        }
        for (Dataset& dataset : datasets) dataset.scalar = state_.is_single;
        sink_.lay_out(datasets);
        for (const Dataset& dataset : datasets) sink_.commit(dataset.name, count);
        if (setup_.has_exact_measurements())
            sink_.note("R is singular, so part of the measurement is treated as exact");
    }

    void make_engine() {
        engine_.reset();
        if (setup_.has_graphs) {
            engine_ = std::make_unique<BatchEngine>(setup_, target_);
        } else {
            engine_ = std::make_unique<LinearEngine>(setup_, columns_, target_);
        }
    }

    void take_step() {
        engine_->step(state_, totals_.data());
        has_stepped_ = true;
        const std::size_t step = state_.group.steps++;
        for (std::size_t b = 0; b < state_.times.size(); ++b) state_.times[b] = setup_.data.time(b, step);
        diagnostics_.add_group(state_.group, step + 1);
        if (setup_.particles > 0) return;
        Innovations& sums = state_.innovations;
        const double* const own = &totals_[columns_.nis_totals.first];
        sums = {sums.nis + own[0], sums.count + own[1], sums.degrees + own[2]};
        constexpr std::size_t enough_to_judge = 32;
        if (!state_.has_warned && step >= enough_to_judge && (std::has_single_bit(step) || step % 1024 == 0))
            state_.has_warned = diagnostics_.check_consistency(sums);
    }

    Setup setup_;  ///< Its own, because its data change.
    const Target& target_;
    OnlineSink& sink_;
    Columns columns_;
    Diagnostics diagnostics_;
    std::unique_ptr<OnlineEngine> engine_;
    FilterState state_;
    bool has_stepped_ = false;  ///< Until then the sink has the results of the solver before.
    std::vector<double> totals_, rows_;
};

}  // namespace

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const Parameters& parameters,
                                                 const OnlineContext& context) {
    return std::make_unique<OnlineFilter>(setup, parameters, context);
}

}  // namespace orrery::filter
