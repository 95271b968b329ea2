#include <fmt/format.h>

#include "compute/device/stream.hpp"
#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/condensate.hpp"
#include "models/gross_pitaevskii/results/outputs.hpp"
#include "models/gross_pitaevskii/solver.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// A grid that was planned cannot grow between steps, so it is checked like one that was given.
Setup with_fixed_grid(const Setting& keys, const Parameters& parameters, const std::vector<std::size_t>& points) {
    Setup setup(keys, parameters, points);
    setup.is_planned = false;
    return setup;
}

/// Follows the project's stages in real time. Those that take no real time are run whole when they are reached, and the
/// last stage goes on for as long as the user likes.
class OnlineCondensate : public OnlineSolver {
public:
    OnlineCondensate(const Setting& keys, const Parameters& parameters, const std::vector<std::size_t>& points,
                     const OnlineContext& context)
        : setup_(with_fixed_grid(keys, parameters, points)),
          analysis_(setup_),
          target_(context.target),
          sink_(context.sink),
          state_(setup_, analysis_, 0, target_, sink_) {
        if (context.previous != nullptr) {
            take_over(static_cast<OnlineCondensate&>(*context.previous));
        } else {
            begin(context.budget);
        }
        lay_out();
    }

    [[nodiscard]] const std::vector<std::size_t>& points() const { return setup_.box.points; }

    void step(const StepArguments& arguments, Budget& budget) override {
        const StepArgument& duration = arguments["duration"];
        double left = duration.number();
        if (left < 0) duration.refuse("the duration is negative", "Give at least 0.");
        const Stage& last = setup_.stages.back();
        const double slack = 1e-9 * left;
        if (last.kind != Kind::real && at_.time + left > last.start_time + slack)
            duration.refuse(fmt::format("the project's real time ends at {:.6g}", last.start_time),
                            "Add a real stage at its end.");

        read_live_array();
        recorded_ = Recorded::nothing;
        try {
            while (left > slack) left -= advance_within_stage(left, slack, budget);
        } catch (const Interrupted&) {
            write_live_array();
            throw;
        }
        write_live_array();
    }

    void publish(std::string_view dataset) override {
        const Recorded wanted =
            setup_.store.contains(dataset) && dataset != "vortices" ? Recorded::frame : Recorded::row;
        if (recorded_ >= wanted && !live_) return;
        read_live_array();
        RowCounts written;
        const double in_stage = stage().kind == Kind::real ? at_.time - stage().start_time : 0;
        if (!state_.recorder_for(stage()).record(
                {static_cast<std::int64_t>(at_.stage), {at_.time, in_stage}, in_stage, wanted == Recorded::frame},
                written))
            throw RunError("the field is not finite");
        recorded_ = wanted;
    }

    [[nodiscard]] std::vector<std::string> live_names() const override { return {"field"}; }

    // The CPU keeps a field in tiles, and Vulkan shares no memory. There the user has a copy, made around each step.
    LiveArray live_array(std::size_t /*index*/) override {
        Ensemble& ensemble = state_.ensemble();
        Shape shape = setup_.box.shape();
        shape.insert(shape.begin(), {setup_.trajectories, setup_.components});
        std::optional<DeviceArray> on_device = ensemble.psi_on_device();
        if (!live_) {
            live_ = ensemble.psi();
            if (!on_device) mirror_.resize(ensemble.count() * ensemble.grid().trajectory_bytes(live_));
            write_live_array();
        }
        if (on_device) on_device->shape = shape;
        return {complex_element(target_.precision), shape, mirror_.data(), on_device};
    }

private:
    enum class Recorded : std::uint8_t { nothing, row, frame };

    struct Clock {
        std::size_t stage = 0;
        bool has_entered = false, has_left = false;
        double time = 0, time_in_parts = 0;
        std::uint64_t draws = 0;
    };

    [[nodiscard]] const Stage& stage() const { return setup_.stages[at_.stage]; }

    void begin(Budget& budget) {
        at_.time = stage().start_time;
        state_.set_initial_state();
        while (stage().kind != Kind::real && !at_.has_left) {
            run_whole_stage(budget);
            if (at_.stage + 1 < setup_.stages.size()) go_to_next_stage();
        }
        state_.expand_ensemble();
    }

    void take_over(OnlineCondensate& previous) {
        const Setup& before = previous.setup_;
        if (before.box.points != setup_.box.points || before.box.lengths != setup_.box.lengths ||
            before.box.origin != setup_.box.origin)
            refuse_change_of("the grid");
        if (before.components != setup_.components || before.trajectories != setup_.trajectories)
            refuse_change_of("the number of components or of trajectories");
        if (!std::ranges::equal(before.stages, setup_.stages, {}, &Stage::kind, &Stage::kind) ||
            previous.stage().start_time != setup_.stages[previous.at_.stage].start_time)
            refuse_change_of("the kinds of the stages, or the times of those that have begun");
        previous.stepper_.reset();
        state_.take_over(previous.state_);
        at_ = previous.at_;
        live_ = std::move(previous.live_);
        mirror_ = std::move(previous.mirror_);
    }

    /// The datasets of a whole run, with only the latest row or frame.
    void lay_out() {
        std::vector<Dataset> datasets = datasets_of(setup_, target_.precision);
        std::erase_if(datasets, [](const Dataset& dataset) { return dataset.diagnostic; });
        for (Dataset& dataset : datasets) {
            const std::string& axis = dataset.scales.empty() ? dataset.name : dataset.scales[0];
            dataset.scalar = axis == "time" || axis == "frame_row";
            if (dataset.scalar) dataset.shape[0] = 1;
        }
        sink_.lay_out(std::move(datasets));
        state_.write_axes();
    }

    void read_live_array() {
        if (!mirror_.empty()) {
            state_.ensemble().set_psi(mirror_);
        } else if (live_) {
            target_.stream->device().wait_for_all_streams();
        }
    }

    void write_live_array() {
        if (!live_) return;
        Ensemble& ensemble = state_.ensemble();
        if (!mirror_.empty()) {
            ensemble.get_psi(mirror_);
            return;
        }
        if (ensemble.psi() != live_) {  // The search for a ground state exchanges fields.
            ensemble.set_state_field_count(1);
            ensemble.grid().assign(live_, ensemble.grid().compile(setup_.psi()), {ensemble.psi()});
            ensemble.psi() = live_;
        }
        ensemble.grid().wait();
    }

    void go_to_next_stage() {
        stepper_.reset();
        state_.leave_stage();
        at_ = {.stage = at_.stage + 1, .time = at_.time};
    }

    void enter_stage() {
        if (!std::exchange(at_.has_entered, true)) state_.enter(stage());
    }

    /// Returns the real time that has passed.
    double advance_within_stage(double most, double slack, Budget& budget) {
        const bool is_last = at_.stage + 1 == setup_.stages.size();
        const double left = is_last ? HUGE_VAL : stage().start_time + stage().duration - at_.time;
        if (stage().kind != Kind::real && !at_.has_left) run_whole_stage(budget);
        if (stage().kind != Kind::real || left <= slack) {
            go_to_next_stage();
            return 0;
        }
        const double duration = left < most - slack ? left : most;
        run_part(duration, budget);
        at_.time += duration;
        at_.time_in_parts += duration;
        return duration;
    }

    struct Ending {
        std::size_t steps = 0;
        double residual = 0;
    };

    static Ending run_rows(const Stage& stage, Stepper& stepper, Budget& budget) {
        Ending ending;
        budget.reset();
        for (std::size_t rows = 0; rows < stage.saves;) {
            budget.poll();
            Stepper::Advance advance{};
            ending.steps += budget.spend(10'000'000, [&](std::size_t steps) {
                advance = stepper.advance(ending.steps, steps);
                return advance.steps;
            });
            rows += advance.at_row ? 1 : 0;
            if (advance.has_restarted) ending.steps = rows = 0;
            if (!advance.residuals.empty()) ending.residual = advance.residuals.back();
        }
        return ending;
    }

    void run_whole_stage(Budget& budget) {
        enter_stage();
        Ensemble& ensemble = state_.ensemble();
        const bool is_ground = stage().kind == Kind::ground;
        auto stepper = is_ground ? make_ground_stepper(setup_, stage(), ensemble)
                                 : make_timed_stepper(setup_, stage(), ensemble, state_.monitor, sink_);
        stepper->begin();
        require_hermitian_now(stage(), ensemble);
        const Ending ending = run_rows(stage(), *stepper, budget);
        const bool converged = stepper->converged();
        stepper.reset();
        if (is_ground) state_.examine_ground_state(stage(), converged, ending.steps, ending.residual);
        at_.has_left = true;
    }

    /// Each part gets its share of the stage's tolerance. Beyond the stage's duration the shares shrink, so that the
    /// error grows only with the logarithm of the time.
    void run_part(double duration, Budget& budget) {
        enter_stage();
        if (!stepper_ || part_.duration != duration) {
            stepper_.reset();
            part_ = with_absolute_time(stage());
            part_.saves = part_.frame_every = 1;
            part_.set_duration(duration, {.key = "duration"});
        }
        const double whole = std::max(stage().duration, at_.time_in_parts + duration);
        part_.start_time = at_.time;
        part_.tolerance = stage().tolerance * duration / whole;
        part_.part = {at_.time_in_parts, whole, at_.draws};
        if (!stepper_) stepper_ = make_timed_stepper(setup_, part_, state_.ensemble(), state_.monitor, sink_);
        const GridMonitor::History history = state_.monitor.history;
        try {
            stepper_->begin();
            run_rows(part_, *stepper_, budget);
        } catch (const Interrupted&) {
            stepper_->abandon();
            state_.monitor.history = history;
            throw;
        }
        at_.draws += stepper_->draws();
    }

    Setup setup_;
    GridAnalysis analysis_;
    const Target& target_;
    OnlineSink& sink_;
    Condensate state_;
    Clock at_;
    Stage part_ = setup_.stages[0];
    std::unique_ptr<Stepper> stepper_;  ///< Of `part_`.
    Recorded recorded_ = Recorded::nothing;

    Field live_;    ///< ψ, once the user has asked for it.
    Bytes mirror_;  ///< What the user has, unless that is `live_` itself.
};

}  // namespace

std::unique_ptr<OnlineSolver> make_online_solver(const Setting& keys, const Parameters& parameters,
                                                 const std::vector<std::size_t>& points, const OnlineContext& context) {
    const auto* previous = static_cast<const OnlineCondensate*>(context.previous);
    const bool keeps_points =
        previous != nullptr && fixed_points(keys).empty() && previous->points().size() == points.size();
    return std::make_unique<OnlineCondensate>(keys, parameters, keeps_points ? previous->points() : points, context);
}

}  // namespace orrery::gp
