#include <fmt/format.h>

#include "models/filter/linear/step_rows.hpp"
#include "models/filter/result_writer.hpp"

namespace orrery::filter {
namespace {

/// Takes one trajectory after another. The smoother has no checkpoint within a trajectory.
class LinearSolver : public Solver {
public:
    LinearSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          precision_(target.precision),
          linear_(setup.large_system ? *setup.large_system : LinearSystem::of_graphs(setup.system).value()),
          columns_(setup, target.precision),
          writer_(setup, columns_, target.precision, sink),
          diagnostics_(setup, columns_, target.precision, sink),
          forward_(setup, linear_, target),
          smoother_(setup, forward_.covariances.product),
          rows_(setup, columns_, forward_.covariances.product) {}

    void start() override { writer_.publish_inputs(); }
    void visit(Archive& state) override { state(trajectory_, state_, writer_, diagnostics_); }
    [[nodiscard]] bool is_finished() const override { return trajectory_ == setup_.data.count; }

    void advance(Budget& budget) override {
        const std::size_t side = setup_.states() + setup_.system.sensor.size();
        done_ = {.trajectories = {trajectory_, 0}};
        final_states_.clear();
        final_covariances_.clear();
        for (std::size_t left = divide_up<std::size_t>(1'000'000'000, side * side * side + 4000);
             left > 0 && !is_finished();) {
            const std::size_t length = setup_.data.length(trajectory_);
            if (setup_.smooths && length > left && done_.trajectories.count > 0) break;
            left -= std::min(left, setup_.smooths ? smooth(budget) : filter(std::min(left, length - state_.steps)));
            if (state_.steps == length) finish_trajectory();
        }
        write_rows();
        if (done_.trajectories.count == 0) return;
        const std::size_t first = done_.trajectories.first, n = setup_.states();
        writer_.write_reals("final_state", first * n, final_states_);
        writer_.write_reals("final_covariance", first * n * n, final_covariances_);
        writer_.finish_group(done_);
        diagnostics_.add_group(done_, setup_.data.steps);
    }

    [[nodiscard]] Progress progress() const override {
        const std::size_t all = setup_.data.count;
        return {(static_cast<double>(next_row()) + smoothed_rows_) / static_cast<double>(setup_.data.row_count()),
                all > 1 ? fmt::format("{} of {} trajectories", trajectory_, all) : "filtering"};
    }

    void flush() override {
        if (trajectory_ > 0) writer_.publish_scores();
    }

    void finish(bool is_complete) override {
        if (is_complete) diagnostics_.conclude(writer_.innovations());
    }

private:
    [[nodiscard]] std::size_t next_row() const { return setup_.data.first_row(trajectory_) + state_.steps; }

    /// Like the next, it returns the steps that it has taken.
    std::size_t filter(std::size_t count) {
        if (state_.steps == 0) state_ = forward_.initial(trajectory_);
        forward_.advance(state_, trajectory_, count, [this](const SharedSteps& steps) {
            rows_.add_filtered(trajectory_, steps, writer_.totals_at(steps.steps.first));
            write_rows_if_many();
        });
        return count;
    }

    // A checkpoint in `poll` must find all as it was before this call of `advance`.
    std::size_t smooth(const Budget& budget) {
        const std::size_t length = setup_.data.length(trajectory_), n = setup_.states();
        const auto poll = [&](double rows) {
            smoothed_rows_ += rows;
            if (done_.trajectories.count == 0) budget.poll();
        };
        const std::size_t together = divide_up<std::size_t>(10'000'000, n * n * n + 1000);
        LinearState state = forward_.initial(trajectory_);
        smoother_.begin(length);
        while (state.steps < length) {
            const std::size_t count = std::min(together, length - state.steps);
            forward_.advance(state, trajectory_, count, [this](const SharedSteps& steps) { smoother_.record(steps); });
            poll(0.5 * static_cast<double>(count));
        }
        smoother_.go_back([&] { poll(0); });
        smoothed_rows_ = 0;
        for (const SharedSteps& steps : smoother_.filtered())
            rows_.add_filtered(trajectory_, steps, writer_.totals_at(steps.steps.first));
        rows_.add_smoothed(trajectory_, smoother_, writer_.totals_at(0));
        state_ = std::move(state);
        write_rows_if_many();
        return length;
    }

    void finish_trajectory() {
        const std::size_t n = setup_.states();
        const DenseMatrix covariance = state_.covariance->filtered.whole(forward_.covariances.product);
        const bool has_failed = state_.statistics[Columns::failed_steps] > 0;
        for (std::size_t k = 0; k < n; ++k) {
            final_states_.push_back(has_failed ? NAN : state_.mean[k]);
            for (const double entry : std::span(covariance[k], n))
                final_covariances_.push_back(has_failed ? NAN : entry);
        }
        done_.statistics.insert(done_.statistics.end(), state_.statistics.begin(), state_.statistics.end());
        ++done_.trajectories.count;
        ++trajectory_;
        state_.steps = 0;
    }

    /// So many values stay in the second-level cache.
    void write_rows_if_many() {
        if (rows_.count() * columns_.record.width >= 40'000) write_rows();
    }

    void write_rows() {
        if (rows_.count() == 0) return;
        for (const StepDataset& per_step : columns_.step_datasets) {
            const std::span<const double> values = rows_.rows_of(per_step.field);
            const Bytes rounded = precision_ == Precision::float64 ? Bytes() : rounded_to(precision_, values);
            writer_.write_steps(per_step.dataset.name, next_row() - rows_.count(), rows_.count(), per_step.field.count,
                                rounded.empty() ? std::as_bytes(values) : rounded);
        }
        rows_.clear();
    }

    const Setup& setup_;
    Precision precision_;
    LinearSystem linear_;
    Columns columns_;
    ResultWriter writer_;
    Diagnostics diagnostics_;
    ForwardPass forward_;
    LinearSmoother smoother_;
    StepRows rows_;

    std::size_t trajectory_ = 0;
    LinearState state_;
    double smoothed_rows_ = 0;  ///< For the progress within a trajectory.

    /// The trajectories that this call of `advance` has finished.
    TrajectoryGroup done_;
    std::vector<double> final_states_, final_covariances_;
};

/// Whether the covariance of a filter without gaps settles within so many steps.
bool settles(const Setup& setup, const LinearSystem& linear, std::size_t steps) {
    Covariances covariances(setup, linear, {});
    const StepKey key{true, std::vector<std::uint8_t>(setup.system.sensor.size(), 1)};
    CovarianceStep::Pointer step = covariances.prior();
    for (std::size_t k = 0; k < steps && !step->is_steady; ++k) step = covariances.next(step, key);
    return step->is_steady;
}

}  // namespace

std::unique_ptr<Solver> make_linear_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<LinearSolver>(setup, target, sink);
}

// The batch solver has to compile, and then wins if it can fill its lanes with covariances that differ.
bool prefers_linear_solver(const Setup& setup, const Target& target) {
    constexpr std::size_t many = 32, short_run = 100;
    const TrajectoryData& data = setup.data;
    const std::size_t n = setup.states(), m = setup.system.sensor.size();
    const bool shares = !setup.has_missing_values() && setup.gate_probability == 1;
    if (setup.large_system) {
        if (std::max(n, m) > estimation::max_components) return true;
        const bool varies = !setup.large_system->functions().empty() && !data.shares_steps();
        const bool is_a_batch = data.count >= many && (target.is_gpu() || ((!shares || varies) && n + m <= 40));
        return !is_a_batch && !setup.has_exact_measurements() &&
               (target.is_cpu() || target.stream->device().info().float64);
    }
    if (target.is_gpu() || target.precision != Precision::float64 || !setup.method.linearises || setup.particles > 0 ||
        setup.simulates || !shares || data.times || (data.count >= many && !data.is_ragged) ||
        setup.has_exact_measurements())
        return false;
    const auto linear = LinearSystem::of_graphs(setup.system);
    if (!linear) return false;
    // The other solver keeps more digits of a very wide prior.
    const DenseMatrix noise = linear->at({}).r.root;
    for (std::size_t k = 0; k < m; ++k) {
        if (!(setup.prior.width() < 1e4 * noise[k][k])) return false;
    }
    return data.steps <= short_run || settles(setup, *linear, short_run + data.row_count() / 50);
}

}  // namespace orrery::filter
