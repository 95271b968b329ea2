#include "models/pulse/driver.hpp"

#include <fmt/format.h>

#include <numeric>

#include "compute/device/stream.hpp"
#include "models/pace.hpp"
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
    std::size_t row = 0;  ///< Of this element, that are done.
    bool is_inside = false, is_on_device = false;
    double b_integral = 0;  ///< Up to the last row.
    double phase = 0,
           peak_over_samples = 1;  ///< `StepperState::phase` there, which goes by samples, and what those missed.
    double device_lead_in_steps = 0, device_lead_in_elements = 0, steps = 0;
};

std::string_view cpu_only_term(const Element& element) {
    return element.medium ? element.medium->cpu_only_term() : "";
}

/// What a run takes from the grid that shot 0 has outgrown to the next.
struct Handover {
    std::vector<double> revision;
    TimeGrid grid;
    double power;  ///< As in `Space`.
    Numbers modes;
    Checkpoint state;
    std::string device_failure;
};

/// Takes batches of shots through the chain, on one grid. Shot 0 gives the rows.
class Driver {
public:
    Driver(const Setup& setup, GridPlan plan, const Target& target, Sink& sink)
        : setup_(setup),
          plan_(std::move(plan)),
          target_(target),
          sink_(sink),
          plane_(setup.transverse),
          input_(setup, plan_.grid(), plane_),
          space_(input_.space()),
          fourier_(plan_.grid().points),
          batch_(setup, space_, target),
          recorder_(setup, space_, target.precision, sink),
          grid_monitor_(setup, plan_, input_, target.precision, sink),
          control_(setup, space_, target.precision, sink),
          validity_(setup, space_, sink) {}

    void begin(const Checkpoint* resume) {
        recorder_.write_axes({setup_, input_});
        if (resume != nullptr) {
            restore(*resume);
        } else {
            grid_monitor_.check_input();
        }
    }

    /// In place of `begin`: goes on where the last driver was, and moves the result to this grid.
    void take_over(Handover last) {
        restore_position(last.state);
        grid_monitor_.forget_allowances();
        device_failure_ = last.device_failure;
        const Element& element = setup_.chain[at_.element];
        const Resampler resampler(last.grid, space_.grid);
        Numbers modes = resampler.modes(std::exchange(last.modes, {}));
        for (Number& value : modes) value *= std::sqrt(last.power / space_.power);
        if (setup_.has_noise) {
            // The new part of the grid gets the noise that it would have had.
            Numbers noise = input_.fresh_noise(target_.seed, plan_.revision().size());
            const std::vector<double> gain = grid_monitor_.noise_gain(element, at_.is_inside ? steppers_[0].z : 0);
            for (std::size_t k = 0; k < noise.size(); ++k) noise[k] *= std::sqrt(gain[k % gain.size()]);
            std::ranges::transform(modes, resampler.added_part(std::move(noise)), modes.begin(), std::plus());
        }
        for (std::size_t k = 0; k < modes.size(); ++k) {
            const double omega = space_.grid.omega(k % space_.grid.points);
            if (at_.is_inside ? !element.medium->is_live(omega) : omega <= 0) modes[k] = 0;
        }
        std::vector<Numbers> fields(1);
        fields[0] = std::move(modes);
        batch_.hold(std::move(fields));
        for (const std::string& line : plan_.notes()) sink_.note(line);
        sink_.revise(
            plan_.revision(),
            [&](const ReadValues& earlier) {
                recorder_.write_axes({setup_, input_});
                recorder_.carry_over(earlier, last.grid, element.first_row + at_.row, at_.element);
            },
            [&] { return bookmark(); });
    }

    /// After `run` has returned false, if that was for a wider grid.
    std::optional<Handover> hand_over() {
        if (!wider_) return std::nullopt;
        if (at_.is_inside) control_.leave_grid(setup_.chain[at_.element], {engine(), 0, space_, fourier_});
        return Handover{*wider_,    space_.grid,    space_.power, engine().values(0, Domain::modes),
                        position(), device_failure_};
    }

    bool run() {
        for (; at_.first_shot < setup_.shots; at_.first_shot += std::exchange(steppers_, {}).size()) {
            if (steppers_.empty()) start_batch();
            for (; at_.element < setup_.chain.size(); ++at_.element) {
                if (!pass_where_best(setup_.chain[at_.element])) return false;
            }
            for (std::size_t shot = 0; shot < steppers_.size() && setup_.shots > 1; ++shot)
                recorder_.write_trial(at_.first_shot + shot, engine().values(shot, Domain::modes), fourier_);
        }
        write_last_beam();
        if (target_.stream != nullptr && (at_.steps > 0 ? at_.device_lead_in_steps : at_.device_lead_in_elements) < 0)
            sink_.credit_cpu();
        return true;
    }

private:
    [[nodiscard]] Engine& engine() const { return batch_.engine(); }
    [[nodiscard]] bool gives_rows() const { return at_.first_shot == 0; }

    void start_batch() {
        // Shot 0 goes ahead to find the grid, so that no bit depends on which shots share a batch.
        const bool is_scout = gives_rows() && plan_.is_open() && plan_.grows();
        std::vector<Numbers> fields(is_scout ? 1 : std::min(batch_.capacity(), setup_.shots - at_.first_shot));
        for (std::size_t shot = 0; shot < fields.size(); ++shot)
            fields[shot] = input_.modes(target_.seed, at_.first_shot + shot);
        steppers_.assign(fields.size(), {});
        batch_.hold(std::move(fields));
        control_.start_batch();
        at_.element = 0;
        at_.is_on_device = false;
        light_.reset();
    }

    /// All that does not depend on the grid.
    [[nodiscard]] Checkpoint position() const {
        Checkpoint checkpoint;
        checkpoint.put("position", std::vector{at_});
        checkpoint.put("strides", steppers_);
        grid_monitor_.save(checkpoint);
        control_.save(checkpoint);
        validity_.save(checkpoint);
        return checkpoint;
    }

    void restore_position(const Checkpoint& checkpoint) {
        at_ = checkpoint.get<Position>("position").at(0);
        steppers_ = checkpoint.get<StepperState>("strides");
        grid_monitor_.restore(checkpoint);
        control_.restore(checkpoint);
        validity_.restore(checkpoint);
        turned_by_ = at_.is_inside ? setup_.chain[at_.element].angle : 0;
        light_.reset();
    }

    [[nodiscard]] Checkpoint bookmark() const {
        Checkpoint checkpoint = position();
        batch_.save(checkpoint);
        recorder_.save(checkpoint);
        return checkpoint;
    }

    void restore(const Checkpoint& checkpoint) {
        restore_position(checkpoint);
        batch_.restore(checkpoint, steppers_.size());
        recorder_.restore(checkpoint);
    }

    bool pass_where_best(const Element& element) {
        const bool on_device = target_.stream != nullptr && device_failure_.empty() && cpu_only_term(element).empty() &&
                               (!target_.is_automatic || element.takes_steps || at_.is_on_device);
        if (!on_device || !target_.is_automatic) return pass(element, on_device);
        const Checkpoint entrance = bookmark();
        try {
            return pass(element, true);
        } catch (const DeviceError& error) {
            // The run then tries smaller batches.
            if (steppers_.size() > 1 && dynamic_cast<const DeviceMemoryError*>(&error) != nullptr) throw;
            device_failure_ = fmt::format("{} failed ({})", target_.stream->device().info().backend, error.what());
            sink_.warn(fmt::format("{}; {} and the rest ran on the CPU", device_failure_, element.label));
            restore(entrance);
            return pass(element, false);
        }
    }

    bool pass(const Element& element, bool on_device) {
        sink_.begin_stage(element.label);
        batch_.move_to(at_.is_on_device = on_device);
        try {
            if (!(at_.is_inside || go_into(element)) || !may_go_on() || !go_through(element)) return false;
            come_out_of(element);
            return true;
        } catch (const DeviceError&) {
            throw;
        } catch (const RunError&) {
            write_last_beam();
            throw;
        }
    }

    bool go_through(const Element& element) {
        const auto equation = std::make_shared<Equation>(equation_of(element, space_));
        equation->band_edge = grid_monitor_.band_edge();
        engine().enter(equation);
        if (gives_rows() && control_.has_left_grid()) control_.enter_grid(element, {engine(), 0, space_, fourier_});
        const std::optional<Breakpoints> breakpoints =
            element.takes_steps ? std::optional(Breakpoints(*equation)) : std::nullopt;
        for (Pace pace(0.1);;) {
            const double from = as_real(at_.row) / as_real(element.rows),
                         to = as_real(at_.row + 1) / as_real(element.rows);
            if (!breakpoints) {
                drift_through(*equation, from, to);
            } else if (!step_through(*equation, *breakpoints, from, to, pace)) {
                return false;
            }
            turn_by(-element.angle);
            if (gives_rows()) observe(&element, element.first_row + at_.row);
            report(element);
            if (++at_.row == element.rows) return true;
            turn_by(element.angle);
            if (!may_go_on()) return false;
        }
    }

    void turn_by(double angle) {
        if (angle != 0) engine().rotate(angle);
        turned_by_ += angle;
    }

    bool go_into(const Element& element) {
        steppers_.assign(steppers_.size(), {});
        grid_monitor_.go_into(element, gives_rows());
        if (gives_rows()) {
            at_.phase = 0;
            if (at_.element == 0) observe(nullptr, 0);
            if (!light_) light_.emplace(engine(), 0, space_, fourier_);
            wider_ = grid_monitor_.check_entrance(element, *light_);
            if (wider_) return false;
            control_.see_entrance(element, *light_);
            validity_.check_entrance(element, *light_);
        }
        turn_by(element.angle);
        if (element.medium && element.medium->band) cut_away(element, band_cut(element, space_));
        if (element.medium && plane_.is_uppe) {
            const double before = light_->energy;
            cut_away(element, evanescent_cut(element, space_));
            validity_.check_cut(element, before, *light_);
        }
        if (gives_rows() && element.medium && element.medium->mixes())
            validity_.check_crystal(element, {engine(), 0, space_, fourier_});
        at_.is_inside = true;
        return true;
    }

    void cut_away(const Element& element, Equation cut) {
        engine().enter(std::make_shared<const Equation>(std::move(cut)));
        engine().drift(std::array{1.0});
        if (gives_rows()) control_.see_entrance(element, light_.emplace(engine(), 0, space_, fourier_));
    }

    void come_out_of(const Element& element) {
        at_.is_inside = false;
        at_.row = 0;
        for (const StepperState& stepper : steppers_) {
            at_.steps += stepper.accepted;
            at_.device_lead_in_steps += at_.is_on_device ? stepper.accepted : -stepper.accepted;
        }
        at_.device_lead_in_elements += at_.is_on_device ? 1 : -1;
        control_.check_exit(element, steppers_);
        if (!gives_rows()) return;
        validity_.check_exit(element);
        recorder_.write_steps(at_.element, steppers_[0]);
        if (&element == &setup_.chain.back()) recorder_.write_exit_spectrum(*light_);
        sink_.note(fmt::format("{}: ran on {}{}", element.label, where_and_why(element),
                               element.takes_steps ? fmt::format(", {} steps", steppers_[0].accepted) : ""));
    }

    [[nodiscard]] std::string where_and_why(const Element& element) const {
        if (at_.is_on_device) return target_.stream->device().info().label();
        if (target_.stream == nullptr) return target_.why_cpu.empty() ? "cpu" : "cpu: " + target_.why_cpu;
        if (!cpu_only_term(element).empty()) return fmt::format("cpu: {} has no GPU kernel", cpu_only_term(element));
        return "cpu: " + (device_failure_.empty() ? "it takes no steps, and the field was there" : device_failure_);
    }

    /// A device without float64 stops at the nearest float32.
    [[nodiscard]] bool have_reached(double z) const {
        return std::ranges::all_of(steppers_, [&](const StepperState& stepper) {
            return stepper.z >= z || stepper.z == static_cast<float>(z);
        });
    }

    void drift_through(const Equation& equation, double from, double to) {
        while (from < to) {
            const double next = std::min(validity_.next_look().z, to);
            engine().drift(equation.coefficients(std::exchange(from, next), next));
            for (StepperState& stepper : steppers_) stepper.z = next;
            if (next < to) look_between_rows(*equation.element);
        }
    }

    void look_between_rows(const Element& element) {
        validity_.check_row(element, element.z(steppers_[0].z), {engine(), 0, space_, fourier_});
    }

    bool step_through(const Equation& equation, const Breakpoints& breakpoints, double from, double to, Pace& pace) {
        const Element& element = *equation.element;
        for (Segment segment = breakpoints.segment_from(from, from, to);;
             segment = breakpoints.segment_from(segment.to, from, to)) {
            const bool is_last = segment.to == to;
            // Both sides of a jump may have the same float32.
            if (!is_last && !segment.is_jump() && have_reached(segment.to)) continue;
            if (!is_last && std::ranges::min(steppers_, {}, &StepperState::z).z >= segment.to) continue;
            if (!step_to(element, control_.rule_for(equation, segment, at_.row, grid_monitor_.is_periodic()), pace))
                return false;
            if (is_last) return true;
            report(element);
            if (!segment.is_jump() && !may_go_on()) return false;
        }
    }

    bool step_to(const Element& element, StepControl rule, Pace& pace) {
        while (true) {
            rule.look_z = validity_.next_look().z;
            rule.look_phase = validity_.next_look().phase;
            grid_monitor_.set_limits(rule);
            pace.turn(1024, [&](std::size_t attempts) { engine().advance(steppers_, rule, attempts); });
            if (const auto failed = std::ranges::find(steppers_, 1.0, &StepperState::failed); failed != steppers_.end())
                control_.fail(element, *failed);
            validity_.check_steppers(element, steppers_);
            if (!setup_.takes_steps_as_given) control_.check(element, rule, steppers_);
            const bool has_paused = std::ranges::count(steppers_, 1.0, &StepperState::paused) > 0;
            for (std::size_t shot = 0; shot < steppers_.size(); ++shot) {
                if (std::exchange(steppers_[shot].paused, 0) == 0) continue;
                wider_ = grid_monitor_.check_steps(element, steppers_[shot], {engine(), shot, space_, fourier_});
                if (wider_) return false;
            }
            if (!has_paused && have_reached(rule.target)) return true;
            if (needs_look(steppers_[0], rule)) look_between_rows(element);
            report(element);
            if (!may_go_on()) return false;
        }
    }

    /// Of shot 0.
    void observe(const Element* element, std::size_t row) {
        const Snapshot& light = light_.emplace(engine(), 0, space_, fourier_);
        control_.see_row(element, row, steppers_[0], light);
        if (element != nullptr) {
            grid_monitor_.check_row(*element, steppers_[0], light);
            validity_.check_row(*element, element->z(steppers_[0].z), light);
        }
        if (plane_.saves_all) {
            recorder_.write_beam_field(row, engine().values(0, Domain::samples));
        } else if (plane_.exists() && sink_.wants_picture()) {
            sink_.picture("beam_field", recorder_.beam_field(engine().values(0, Domain::samples)));
        }
        if (setup_.has(&Medium::ionisation)) observe_electrons(element, row);
        const Peak crest = peak_of(light);
        const double ratio = light.peak_power > 0 ? crest.peak / light.peak_power : 1;
        at_.b_integral += (steppers_[0].phase - at_.phase) * std::midpoint(at_.peak_over_samples, ratio);
        std::tie(at_.phase, at_.peak_over_samples) = std::pair(steppers_[0].phase, ratio);
        recorder_.write_row(row, light, crest, at_.b_integral);
    }

    [[nodiscard]] Peak peak_of(const Snapshot& light) const {
        if (grid_monitor_.has_jumps()) return sampled_peak(light.total_power);
        return plane_.exists() ? peak_of_power(light.total_power) : peak_of_field(light.field, light.total_power);
    }

    void observe_electrons(const Element* element, std::size_t row) {
        std::vector<double> density(plane_.points());
        if (element != nullptr && element->medium && element->medium->ionisation) {
            const double neutrals = Profiles(element->medium->ionisation->neutrals)(0, steppers_[0].z);
            density = engine().ionised();
            for (double& share : density) share *= neutrals;
        }
        sink_.append("electron_density", row, density);
    }

    /// The field is not used again.
    void write_last_beam() {
        if (!plane_.exists() || plane_.saves_all) return;
        turn_by(-turned_by_);
        recorder_.write_beam_field(0, engine().values(0, Domain::samples));
    }

    void report(const Element& element) {
        const auto weight = [](const Element& any) { return any.takes_steps ? 1 : 0.02; };
        double before = 0, all = 0, within = 0;
        for (const Element& other : setup_.chain) {
            all += weight(other);
            if (&other < &element) before = all;
        }
        for (const StepperState& stepper : steppers_) within += (before + weight(element) * stepper.z) / all;
        sink_.progress((as_real(at_.first_shot) + within) / as_real(setup_.shots),
                       fmt::format("{}, z = {}", element.label, format_quantity(element.z(steppers_[0].z), "m")));
    }

    bool may_go_on() {
        if (sink_.may_go_on([&] { return bookmark(); })) return true;
        write_last_beam();
        return false;
    }

    const Setup& setup_;
    GridPlan plan_;
    const Target& target_;
    Sink& sink_;
    Plane plane_;
    Input input_;
    const Space& space_;
    cpu::Fourier fourier_;
    Batch batch_;
    Recorder recorder_;
    GridMonitor grid_monitor_;
    StepMonitor control_;
    Validity validity_;

    Position at_;
    std::vector<StepperState> steppers_;
    std::optional<Snapshot> light_;  ///< Of the last row.
    double turned_by_ = 0;           ///< The axes of the field, from the laboratory's.
    GridMonitor::Verdict wider_;
    std::string device_failure_;
};

}  // namespace

bool drive(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink, const Checkpoint* resume) {
    std::optional<Driver> driver(std::in_place, setup, plan, target, sink);
    driver->begin(resume);
    while (!driver->run()) {
        std::optional<Handover> handover = driver->hand_over();
        if (!handover) return false;
        driver.emplace(setup, GridPlan(setup, handover->revision), target, sink).take_over(std::move(*handover));
    }
    return true;
}

}  // namespace orrery::pulse
