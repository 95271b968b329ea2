#include "models/pulse/solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compute/device/stream.hpp"
#include "models/pulse/engine/batch.hpp"
#include "models/pulse/grid/grid_monitor.hpp"
#include "models/pulse/grid/resampling.hpp"
#include "models/pulse/results/recorder.hpp"
#include "models/pulse/stepping/step_monitor.hpp"
#include "models/pulse/validity/validity.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// How far a run has come.
struct Position {
    std::size_t first_shot = 0, element = 0;
    std::size_t row = 0;     ///< The finished rows of this element.
    bool is_inside = false;  ///< Past the element's entrance.
    double axes_angle = 0;   ///< Of the field's polarisation axes, from the laboratory's.

    /// At the last row: the B integral, the same from the highest sample (`StepperState::phase`), and the ratio of the
    /// interpolated peak power to the highest sample.
    double b_integral = 0, sampled_phase = 0, peak_over_samples = 1;
};

/// What a solver passes to its successor when shot 0 outgrows the time grid.
struct Handover {
    TimeGrid grid;
    double power;  ///< As in `Space`.
    Numbers modes;
    SavedState position;
};

/// Propagates batches of shots through the chain of elements, on one time grid. The rows of the result are of shot 0.
class PulseSolver : public ChainSolver {
public:
    PulseSolver(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink)
        : setup_(setup),
          plan_(plan),
          target_(target),
          sink_(sink),
          plane_(setup.transverse),
          input_(setup, plan.grid(), plane_),
          space_(input_.space()),
          batch_(setup, space_, target),
          recorder_(setup, space_, target.precision, sink),
          grid_monitor_(setup, plan, input_, target.precision, sink),
          step_monitor_(setup, space_, target.precision, sink),
          validity_(setup, space_, sink) {}

    void start() override {
        recorder_.write_axes({setup_, input_});
        grid_monitor_.check_input();
        start_batch();
        saving_beam_on_error([&] { enter_element(); });  // This records the input, as row 0.
    }

    void visit(Archive& state) override {
        visit_position(state);
        state(batch_, recorder_);
    }

    [[nodiscard]] bool is_finished() const override { return at_.first_shot == setup_.shots; }

    /// Never passes a row.
    void advance(Budget& budget) override {
        if (steppers_.empty()) start_batch();
        saving_beam_on_error([&] {
            if (!at_.is_inside) enter_element();
            if (!equation_) {
                load_equation();
                budget.reset();
            }
            rotate_axes_to(element().angle);
            const double from = as_real(at_.row) / as_real(element().rows),
                         to = as_real(at_.row + 1) / as_real(element().rows);
            if (!element().takes_steps) {
                propagate_linearly(from, to);
            } else if (!step_towards_row(from, to, budget)) {
                return;
            }
            rotate_axes_to(0);
            if (has_shot_0()) record_row(&element(), element().first_row + at_.row);
            if (++at_.row == element().rows) leave_element();
        });
        if (at_.element == setup_.chain.size()) finish_batch();
    }

    [[nodiscard]] Progress progress() const override {
        const auto weight = [](const Element& any) { return any.takes_steps ? 1 : 0.02; };
        const Element& current = is_finished() ? setup_.chain.back() : element();
        double before = 0, all = 0, shots = as_real(at_.first_shot);
        for (const Element& other : setup_.chain) {
            if (&other == &current) before = all;
            all += weight(other);
        }
        for (const StepperState& stepper : steppers_) shots += (before + weight(current) * stepper.z) / all;
        const double z = steppers_.empty() ? as_real(is_finished() ? 1 : 0) : steppers_[0].z;
        return {shots / as_real(setup_.shots),
                fmt::format("{}, z = {}", current.label, format_quantity(current.z(z), "m"))};
    }

    // Only in the laboratory's axes: rotating there and back would change the last bits of the field.
    void show() override {
        if (stores_only_last_beam() && at_.axes_angle == 0)
            sink_.picture("beam_field", recorder_.beam_field(batch_.engines()[0]));
    }

    void finish(bool /*is_complete*/) override { write_last_beam(); }

    [[nodiscard]] std::size_t rows_done() const override {
        return is_finished() ? setup_.rows() : element().first_row + at_.row;
    }

    std::any hand_over() override {
        if (at_.is_inside) step_monitor_.leave_grid(element(), take_snapshot());
        return Handover{space_.grid, space_.power, batch_.modes(0),
                        Archive::save([&](Archive& state) { visit_position(state); })};
    }

    void take_over(std::any&& handover, const ReadValues& earlier) override {
        auto last = std::any_cast<Handover>(std::move(handover));
        Archive::load(std::move(last.position), [&](Archive& state) { visit_position(state); });
        grid_monitor_.forget_allowances();
        const Resampler resampler(last.grid, space_.grid);
        std::vector<ModalField> fields(1);
        Numbers& modes = fields[0].values = resampler.modes(std::exchange(last.modes, {}));
        for (Number& value : modes) value *= std::sqrt(last.power / space_.power);
        if (setup_.has_noise) {
            // The added part of the grid gets the noise that it would have had.
            Numbers noise = input_.fresh_noise(target_.seed, plan_.revision().size());
            const std::vector<double> gain = grid_monitor_.noise_gain(element(), steppers_[0].z);
            for (std::size_t k = 0; k < noise.size(); ++k) noise[k] *= std::sqrt(gain[k % gain.size()]);
            std::ranges::transform(modes, resampler.added_part(std::move(noise)), modes.begin(), std::plus());
        }
        for (std::size_t k = 0; k < modes.size(); ++k) {
            const double omega = space_.grid.omega(k % space_.grid.points);
            if (at_.is_inside ? !element().medium->is_live(omega) : omega <= 0) modes[k] = 0;
        }
        batch_.assign(std::move(fields));
        for (const std::string& line : plan_.notes()) sink_.note(line);
        recorder_.write_axes({setup_, input_});
        recorder_.carry_over(earlier, last.grid, element().first_row + at_.row, at_.element);
    }

private:
    [[nodiscard]] const Element& element() const { return setup_.chain[at_.element]; }
    [[nodiscard]] bool has_shot_0() const { return at_.first_shot == 0; }
    [[nodiscard]] bool stores_only_last_beam() const { return plane_.exists() && !plane_.saves_all; }

    /// The result lasts until the next call.
    const Snapshot& take_snapshot(std::size_t shot = 0) {
        if (!snapshot_) snapshot_.emplace();
        const auto [engine, index] = batch_.locate(shot);
        snapshot_->take(engine, index, space_);
        return *snapshot_;
    }

    /// The state that does not depend on the time grid.
    void visit_position(Archive& state) { state(at_, steppers_, grid_monitor_, step_monitor_, validity_); }

    /// If the monitor asks for a wider grid, the run continues on that from here.
    void widen_grid_if(const GridMonitor::GridRevision& revision) {
        // NOLINTNEXTLINE(bugprone-std-exception-baseclass): see its declaration.
        if (revision) throw StartAgain{*revision, hand_over()};
    }

    /// A beam that fails a check is stored, so that the user can see why.
    void saving_beam_on_error(const std::function<void()>& work) {
        try {
            work();
        } catch (const DeviceError&) {
            throw;
        } catch (const RunError&) {
            write_last_beam();
            throw;
        }
    }

    void start_batch() {
        // While the grid may grow, shot 0 runs alone to find it. So no result depends on which shots share a batch.
        const bool runs_alone = has_shot_0() && plan_.is_open() && plan_.grows();
        std::vector<ModalField> fields(runs_alone ? 1 : std::min(batch_.capacity(), setup_.shots - at_.first_shot));
        for (std::size_t shot = 0; shot < fields.size(); ++shot)
            fields[shot] = input_.modes(target_.seed, at_.first_shot + shot);
        steppers_.assign(fields.size(), {});
        batch_.assign(std::move(fields));
        step_monitor_.start_batch();
        snapshot_.reset();
    }

    void finish_batch() {
        for (std::size_t shot = 0; shot < steppers_.size() && setup_.shots > 1; ++shot)
            recorder_.write_trial(at_.first_shot + shot, batch_.modes(shot));
        at_.first_shot += std::exchange(steppers_, {}).size();
        at_.element = 0;
    }

    void enter_element() {
        const Element& next = element();
        sink_.begin_stage(next.label);
        grid_monitor_.begin_element(next, has_shot_0());
        if (has_shot_0()) {
            at_.sampled_phase = 0;
            if (at_.element == 0) record_row(nullptr, 0);
            if (!snapshot_) take_snapshot();
            widen_grid_if(grid_monitor_.check_entrance(next, *snapshot_));
            step_monitor_.observe_entrance(next, *snapshot_);
            validity_.check_entrance(next, *snapshot_);
        }
        rotate_axes_to(next.angle);
        if (next.medium && next.medium->band) filter_modes(band_cut(next, space_));
        if (next.medium && plane_.is_uppe) {
            const double energy_before = snapshot_->energy;
            filter_modes(evanescent_cut(next, space_));
            validity_.check_cut(next, energy_before, *snapshot_);
        }
        if (has_shot_0() && next.medium && next.medium->mixes()) validity_.check_crystal(next, take_snapshot());
        at_.is_inside = true;
    }

    /// Removes the modes that cannot propagate in the element.
    void filter_modes(Equation filter) {
        set_equation(std::make_shared<const Equation>(std::move(filter)));
        for (const auto& engine : batch_.engines()) engine->drift(std::array{1.0});
        if (has_shot_0()) step_monitor_.observe_entrance(element(), take_snapshot());
    }

    void set_equation(const std::shared_ptr<const Equation>& equation) {
        batch_.engines().each([&](Engine& engine) { engine.enter(equation); });
    }

    void load_equation() {
        sink_.begin_stage(element().label);
        equation_ = std::make_shared<Equation>(equation_of(element(), space_));
        equation_->band_edge = grid_monitor_.band_edge();
        set_equation(equation_);
        if (has_shot_0() && step_monitor_.has_left_grid()) step_monitor_.enter_grid(element(), take_snapshot());
        if (element().takes_steps) breakpoints_.emplace(*equation_);
    }

    void leave_element() {
        const Element& left = element();
        step_monitor_.check_exit(left, steppers_);
        if (has_shot_0()) {
            validity_.check_exit(left);
            recorder_.write_steps(at_.element, steppers_[0]);
            if (&left == &setup_.chain.back()) recorder_.write_exit_spectrum(*snapshot_);
            sink_.note(fmt::format("{}: ran on {}{}", left.label,
                                   target_.is_gpu() ? target_.stream->device().info().label() : "cpu",
                                   left.takes_steps ? fmt::format(", {} steps", steppers_[0].accepted) : ""));
        }
        steppers_.assign(steppers_.size(), {});
        breakpoints_.reset();
        equation_.reset();
        at_.is_inside = false;
        at_.row = 0;
        ++at_.element;
    }

    void rotate_axes_to(double angle) {
        if (angle == at_.axes_angle) return;
        for (const auto& engine : batch_.engines()) engine->rotate(angle - at_.axes_angle);
        at_.axes_angle = angle;
    }

    /// Positions are fractions of the element's length, here and below.
    void propagate_linearly(double from, double to) {
        while (from < to) {
            const double next = std::min(validity_.next_check().z, to);
            const auto coefficients = equation_->coefficients(std::exchange(from, next), next);
            for (const auto& engine : batch_.engines()) engine->drift(coefficients);
            for (StepperState& stepper : steppers_) stepper.z = next;
            if (next < to) check_between_rows();
        }
    }

    void check_between_rows() { validity_.check_row(element(), element().z(steppers_[0].z), take_snapshot()); }

    /// A GPU without float64 stops at the nearest float32.
    [[nodiscard]] bool have_reached(double z) const {
        return std::ranges::all_of(steppers_, [&](const StepperState& stepper) {
            return stepper.z >= z || stepper.z == static_cast<float>(z);
        });
    }

    /// The first segment of the row, from `z` on, that some shot has yet to cross.
    [[nodiscard]] Segment next_segment(double z, double from, double to) const {
        const double least_z = std::ranges::min(steppers_, {}, &StepperState::z).z;
        while (true) {
            const Segment segment = breakpoints_->segment_from(z, from, to);
            // Both sides of a jump may round to the same float32.
            const bool is_crossed = least_z >= segment.to || (!segment.is_jump() && have_reached(segment.to));
            if (segment.to == to || !is_crossed) return segment;
            z = segment.to;
        }
    }

    /// Steps within the row between `from` and `to`, and returns whether it has reached its end.
    bool step_towards_row(double from, double to, Budget& budget) {
        do {
            if (!control_) {
                segment_ = next_segment(segment_ ? segment_->to : from, from, to);
                control_ = step_monitor_.control_for(*equation_, *segment_, at_.row, grid_monitor_.is_periodic());
            }
            if (!take_steps(*control_, budget)) return false;
            control_.reset();
            if (segment_->to == to) {
                segment_.reset();
                return true;
            }
        } while (segment_->is_jump());  // A checkpoint's float32 z could not tell that the jump has been crossed.
        return false;
    }

    [[nodiscard]] double attempts_so_far() const {
        double attempts = 0;
        for (const StepperState& stepper : steppers_)
            attempts = std::max(attempts, stepper.accepted + stepper.rejected);
        return attempts;
    }

    /// Returns whether all shots have reached the control's target.
    bool take_steps(StepControl& control, Budget& budget) {
        control.check_z = validity_.next_check().z;
        control.check_phase = validity_.next_check().phase;
        grid_monitor_.set_limits(control);
        budget.spend(1024, [&](std::size_t attempts) {
            const double before = attempts_so_far();
            batch_.engines().split(steppers_.size(), [&](Engine& engine, Team::Part shots) {
                engine.advance(std::span(steppers_).subspan(shots.first, shots.count), control, attempts);
            });
            return static_cast<std::size_t>(attempts_so_far() - before);
        });
        if (const auto failed = std::ranges::find(steppers_, 1.0, &StepperState::failed); failed != steppers_.end())
            step_monitor_.fail(element(), *failed);
        validity_.check_steppers(element(), steppers_);
        if (!setup_.accepts_step_errors) step_monitor_.check(element(), control, steppers_);
        const bool has_paused = std::ranges::count(steppers_, 1.0, &StepperState::paused) > 0;
        for (std::size_t shot = 0; shot < steppers_.size(); ++shot) {
            if (std::exchange(steppers_[shot].paused, 0) != 0)
                widen_grid_if(grid_monitor_.check_steps(element(), steppers_[shot], take_snapshot(shot)));
        }
        if (!has_paused && have_reached(control.target)) return true;
        if (needs_check(steppers_[0], control)) check_between_rows();
        return false;
    }

    /// Of shot 0. `within` is null for the input.
    void record_row(const Element* within, std::size_t row) {
        const Snapshot& snapshot = take_snapshot();
        step_monitor_.observe_row(within, row, steppers_[0], snapshot);
        if (within != nullptr) {
            grid_monitor_.check_row(*within, steppers_[0], snapshot);
            validity_.check_row(*within, within->z(steppers_[0].z), snapshot);
        }
        if (plane_.saves_all) recorder_.write_beam_field(row, batch_.engines()[0]);
        if (setup_.has(&Medium::ionisation)) record_electrons(within, row);
        const Peak peak = peak_of(snapshot);
        const double ratio = snapshot.peak_power > 0 ? peak.peak / snapshot.peak_power : 1;
        at_.b_integral += (steppers_[0].phase - at_.sampled_phase) * std::midpoint(at_.peak_over_samples, ratio);
        at_.sampled_phase = steppers_[0].phase;
        at_.peak_over_samples = ratio;
        recorder_.write_row(row, snapshot, peak, at_.b_integral);
    }

    [[nodiscard]] Peak peak_of(const Snapshot& snapshot) const {
        if (grid_monitor_.has_jumps()) return sampled_peak(snapshot.total_power);
        return plane_.exists() ? peak_of_power(snapshot.total_power)
                               : peak_of_field(snapshot.field, snapshot.total_power);
    }

    void record_electrons(const Element* within, std::size_t row) {
        std::vector<double> density(plane_.points());
        if (within != nullptr && within->medium && within->medium->ionisation) {
            const double neutrals = Profiles(within->medium->ionisation->neutrals)(0, steppers_[0].z);
            density = batch_.engines()[0].ionised();
            for (double& fraction : density) fraction *= neutrals;
        }
        sink_.append("electron_density", row, density);
    }

    /// Only when the run is over, as it may rotate the field.
    void write_last_beam() {
        if (!stores_only_last_beam()) return;
        rotate_axes_to(0);
        recorder_.write_beam_field(0, batch_.engines()[0]);
    }

    const Setup& setup_;
    const GridPlan& plan_;
    const Target& target_;
    Sink& sink_;
    Plane plane_;
    Input input_;
    const Space& space_;
    Batch batch_;
    Recorder recorder_;
    GridMonitor grid_monitor_;
    StepMonitor step_monitor_;
    Validity validity_;

    Position at_;
    std::vector<StepperState> steppers_;  ///< One for each shot of the batch. Empty between batches.

    // These follow from the state above, and are made when needed.
    std::optional<Snapshot> snapshot_;  ///< The latest. Between elements it is that of the last row.
    std::shared_ptr<Equation> equation_;
    std::optional<Breakpoints> breakpoints_;
    std::optional<Segment> segment_;      ///< The current one, or the last one crossed in this row.
    std::optional<StepControl> control_;  ///< While a segment is being crossed.
};

}  // namespace

std::unique_ptr<ChainSolver> make_solver(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink) {
    return std::make_unique<PulseSolver>(setup, plan, target, sink);
}

}  // namespace orrery::pulse
