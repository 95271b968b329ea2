#include <fmt/format.h>

#include <cmath>

#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/checks/step_error.hpp"
#include "models/gross_pitaevskii/stepping/scheme.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// Each pending check holds a little GPU memory until it is collected.
constexpr std::size_t max_pending_checks = 128;

/// In a shorter stage the norm drifts too little to be worth restoring.
constexpr std::size_t steps_to_keep_norm = 1024;

/// Accumulated local errors, each decaying exponentially from the time when it was made.
struct ErrorSum {
    double error = 0, elapsed = 0;

    void add(double more, double now, double decay_rate) {
        error = error * std::exp(-decay_rate * (now - elapsed)) + more;
        elapsed = now;
    }
};

/// The state of a stage's error control.
struct Control {
    Stepping stepping;
    std::uint64_t level = 0;  ///< A row has 2^(level/2) times the steps that `dt` asks for.
    std::uint64_t attempts = 0, blow_ups = 0;
    bool has_restarted = false, is_confirming = false, has_given_up = false;

    Rates rates;            ///< At the latest check.
    double least_rate = 0;  ///< A lower bound for spacing the checks, once they have proved too far apart.
    ErrorSum regular, divided;
    std::uint64_t check_every = 1, next_check = 0, next_trial = 0;

    Rates first_rates;
    GridMonitor::History first_history;
};

/// A check of the field's statistics, or a step-doubling trial, after `done` steps.
struct PendingCheck {
    std::size_t done;
    std::size_t trial_steps = 0;  ///< 0 for statistics, 1 for a subdivided step.
    FieldStats stats;
    Trial trial;
};

/// Runs a real or imaginary stage with a constant step, and restarts it with a shorter one if that proves too long.
///
/// Equal steps keep the splitting symplectic and the result smooth in the parameters. They also cover an instability:
/// the error made while a mode is still small grows with it, and so it needs the same short step as the grown mode.
class TimedStage : public Stepper {
public:
    TimedStage(const Setup& setup, const Stage& stage, Ensemble& ensemble, GridMonitor& monitor, Sink& sink)
        : setup_(setup),
          stage_(stage),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          monitor_(monitor),
          sink_(sink),
          scan_(setup, stage),
          error_(setup, stage, grid_.precision()),
          stats_reducer_(setup, stage, ensemble),
          trial_reducer_(setup, stage, ensemble),
          identity_(grid_.compile(setup.psi())),
          coarse_(grid_.field(setup.components)),
          fine_(stage.controls_step ? grid_.field(setup.components) : nullptr) {
        ensemble.set_state_field_count(keeps_start() ? 2 : 1);
        monitor.prepare_stage(stage);
    }

    void begin() override {
        if (stage_.kind == Kind::imaginary) Normaliser(setup_, stage_.norm, ensemble_).begin();
        if (keeps_start()) copy(1, 0);
        if (scheme_) {
            scan_ = {setup_, stage_};
            control_ = {.stepping = control_.stepping, .level = control_.level};
        }
        const FieldStats stats = stats_reducer_.now(0, coarse_);
        if (!std::isfinite(stats.whole().norm)) fail_as_not_finite(0);
        monitor_.enter(stage_, stats, ensemble_.count());
        if (stage_.kind == Kind::real) {
            for (const auto& fault : monitor_.faults_in(stage_, stats, ensemble_.count())) monitor_.raise(fault);
        }
        control_.first_history = monitor_.history;
        control_.stepping.steps_per_row = std::max<std::uint64_t>(stage_.min_steps_per_row, steps_per_row());
        const auto divisions = scan_.divisions(std::min(step(), scan_.longest_step()));
        take_rates(stats, !divisions.empty() && divisions[0] < std::min(step(), scan_.longest_step()));
        control_.first_rates = control_.rates;
        if (stage_.controls_step) {
            const double longest = std::min({error_.longest_step(control_.rates), scan_.longest_step(),
                                             stage_.has_dt ? HUGE_VAL : error_.first_guess(control_.rates)});
            if (step() > longest) shorten(step() / longest, 0);
        }
        if (grid_.precision() == Precision::float32 && stage_.kind == Kind::real && !stats.has_empty_trajectory &&
            conserves_norm(setup_, stage_))
            control_.stepping.kept =
                stage_.couples_components() || stats.has_empty_component ? ConservedNorm::total : ConservedNorm::each;
        start();
    }

    Advance advance(std::size_t done, std::size_t most) override {
        const std::size_t row_end = (done / steps_per_row() + 1) * steps_per_row();
        std::size_t end = std::min(done + most, row_end);
        std::vector<PendingCheck> checks = schedule_checks(done, end);
        std::vector<Batch> batches;
        ensemble_.change([&](const Batch& batch) {
            batches.push_back(batch);
            scheme_->begin_batch(batch);
            auto next = checks.begin();
            for (std::size_t j = done; j <= end; ++j) {
                for (; next != checks.end() && next->done == j; ++next) start_check(*next, batch);
                if (j < end) scheme_->step(j, batch);
            }
            scheme_->end_batch(batch);
        });
        finish_checks(checks, batches);
        for (const PendingCheck& check : checks) {
            if (!(check.trial_steps == 0 ? passes(check.stats, check.done) : passes(check)))
                return {0, false, {}, true};
        }
        if (end == row_end) space_checks(end);
        return {end - done, end == row_end};
    }

    void abandon() override { copy(0, 1); }

    // Pieces have counters of their own, which the next part must not use again.
    [[nodiscard]] std::uint64_t draws() const override {
        const std::size_t divisions = scan_.divisions(step()).size();
        return steps() + stage_.saves + (divisions > 0 ? 4 * control_.stepping.pieces * (divisions + 1) : 0);
    }

    void recover(std::size_t done) override {
        if (!controls() || ++control_.blow_ups > 2) fail_as_not_finite(done);
        shorten(8, done);
        restart_stage();
    }

    [[nodiscard]] std::size_t steps_per_row() const override { return control_.stepping.steps_per_row; }

    void visit(Archive& state) override {
        state(control_);
        if (state.is_loading()) make_scheme();
        state(*scheme_);
    }

private:
    [[nodiscard]] bool keeps_start() const { return stage_.controls_step || stage_.part; }
    [[nodiscard]] bool controls() const { return stage_.controls_step && !control_.has_given_up; }
    [[nodiscard]] std::size_t steps() const { return stage_.saves * steps_per_row(); }
    [[nodiscard]] double step() const { return stage_.step(steps_per_row()); }
    [[nodiscard]] double max_steps() const {
        return std::clamp(16 * static_cast<double>(stage_.saves * stage_.min_steps_per_row), 1e8, 1e11);
    }
    [[nodiscard]] double elapsed(std::size_t done) const { return static_cast<double>(done) * step(); }

    void copy(std::size_t to, std::size_t from) {
        ensemble_.change(
            [&](const Batch&) { grid_.assign(ensemble_.state_field(to), identity_, {ensemble_.state_field(from)}); });
    }

    /// The rates during a brief kick must not set the step for the rest of the stage.
    void take_rates(const FieldStats& stats, bool is_in_kick) {
        const Rates now(stage_, stats, grid_.precision());
        if (!is_in_kick) control_.rates = now;
        control_.rates.kinetic = now.kinetic;
        control_.rates.kinetic_size = now.kinetic_size;
    }

    void make_scheme() {
        Stepping stepping = control_.stepping;
        if (steps() < steps_to_keep_norm) stepping.kept = ConservedNorm::none;
        // A scheme that divides no step does not depend on the time, so the next part can use it again.
        const bool is_uniform = stage_.part && scan_.divisions(step()).empty();
        if (std::exchange(uniform_stepping_, is_uniform ? std::optional(stepping) : std::nullopt) == stepping &&
            is_uniform)
            return;
        scheme_.reset();
        scheme_ = stage_.kind == Kind::real ? make_real_time_scheme(setup_, stage_, stepping, scan_, ensemble_)
                                            : make_imaginary_time_scheme(setup_, stage_, stepping, ensemble_);
    }

    void start() {
        make_scheme();
        scheme_->begin();
        control_.regular = control_.divided = {};
        control_.next_check = control_.next_trial = SIZE_MAX;
        space_checks(0);
        // In imaginary time the roughness of the initial guess soon decays, along with the errors that it causes.
        control_.next_trial =
            stage_.kind == Kind::real ? 0 : std::min<std::size_t>(control_.next_check, steps_per_row());
    }

    void restart_stage() {
        copy(0, 1);
        control_.has_restarted = true;
        monitor_.history = control_.first_history;
        control_.rates = control_.first_rates;
        start();
    }

    /// Makes the step shorter by at least this factor, or gives up.
    void shorten(double factor, std::size_t done) {
        const auto least = static_cast<double>(stage_.min_steps_per_row);
        const auto at_level = [&](std::uint64_t level) {
            return std::ceil(least * std::exp2(static_cast<double>(level) / 2));
        };
        const double wanted = factor * static_cast<double>(steps_per_row());
        // At a hard wall the error does not fall until the phase there advances by under about a radian per step.
        const bool is_hopeless =
            control_.attempts >= 3 && error_.potential_range() * stage_.duration > 10 * max_steps();
        if (is_hopeless || wanted * static_cast<double>(stage_.saves) > max_steps() || ++control_.attempts > 12) {
            give_up(
                fmt::format("from t = {:.6g} on, steps of {:.3g} are too long for a tolerance of {:.3g}, and no "
                            "reasonable number of shorter ones will do",
                            stage_.at(elapsed(done)).t, step(), stage_.written_tolerance));
            return;
        }
        while (at_level(control_.level) < wanted) ++control_.level;
        control_.stepping.steps_per_row = static_cast<std::size_t>(at_level(control_.level));
    }

    void give_up(const std::string& cause) {
        sink_.stop_unless_accepted(
            {Check::step, stage_.dt_key, cause,
             "Check for a singularity, and soften walls that are far higher than the field's "
             "energy. Otherwise raise `tolerance`, use order = 4, or give a `dt` that is short enough."});
        control_.has_given_up = true;
    }

    [[noreturn]] void fail_as_not_finite(std::size_t done) const {
        throw RunError(fmt::format("the field is not finite at t = {:.6g}. {} for unbounded gain or a singular term{}",
                                   stage_.at(elapsed(done)).t,
                                   controls() ? "Shorter steps do not help: check" : "Lower dt, or check",
                                   grid_.precision() == Precision::float32 ? ", or use float64" : ""));
    }

    /// The bulk of the field cannot change faster than the inverse spread of its energy, so checks come at least about
    /// that often. Otherwise they are spaced to cost a few per cent of the run, or more if the run is tiny.
    void space_checks(std::size_t done) {
        const std::size_t values = setup_.components * setup_.box.point_count() * ensemble_.count();
        const std::size_t checks =
            std::clamp<std::size_t>(std::max(steps() / 160, std::min<std::size_t>(8192 / values, 24)), 1, 64);
        const double every = std::min(static_cast<double>(divide_up(steps(), checks)),
                                      2.5 / (std::max(rate_of_change(done), control_.least_rate) * step()));
        control_.check_every = static_cast<std::size_t>(std::max(every, 1.0));
        control_.next_check = std::min<std::size_t>({control_.next_check, done + control_.check_every, steps()});
        control_.next_trial = std::min<std::size_t>(control_.next_trial, done + trial_every());
    }

    [[nodiscard]] double rate_of_change(std::size_t done) const {
        if (stage_.kind != Kind::real) return 0;
        const double rotation = HostFunction(stage_.rotation.value)(stage_.at(elapsed(done)).uniforms());
        return std::max({control_.rates.kinetic, control_.rates.local, 2 * std::abs(rotation)});
    }

    [[nodiscard]] std::size_t trial_every() const { return 3 * control_.check_every; }

    /// The checks that are due from step `done` to step `end`. Lowers `end` if there are too many.
    std::vector<PendingCheck> schedule_checks(std::size_t done, std::size_t& end) {
        // In a longer trial, oscillating errors weigh less against those that accumulate. After a restart the trials
        // are longer, since a better estimate may save far more steps than it costs.
        const std::size_t pairs = std::clamp<std::size_t>(trial_every() / (control_.has_restarted ? 30 : 200), 1, 256);
        const std::size_t window = stage_.kind == Kind::real ? 2 * pairs : 2;
        const std::size_t last_trial = stage_.kind == Kind::real ? steps() - std::min(window, steps()) : steps();
        std::vector<PendingCheck> checks;
        for (std::size_t j = done;; ++j) {
            const std::size_t divided = controls() ? scheme_->next_divided(j) : SIZE_MAX;
            const std::size_t trial = controls() ? std::max<std::size_t>(j, control_.next_trial) : SIZE_MAX;
            j = std::min<std::size_t>({control_.next_check, trial, divided});
            if (checks.size() >= max_pending_checks) end = std::min(end, j);
            if (j > end || (j == end && end < steps())) return checks;
            if (j == control_.next_check) {
                checks.push_back({j, 0, {elapsed(j)}});
                control_.next_check =
                    j == steps() ? SIZE_MAX : std::min<std::size_t>(j + control_.check_every, steps());
            }
            if (j == divided && j < steps()) checks.push_back({j, 1});
            if (j == trial && j > last_trial) control_.next_trial = SIZE_MAX;
            if (j != trial || j > last_trial || divided - j < 2) continue;
            checks.push_back({j, std::min(window, (divided - j) / 2 * 2)});
            const bool is_near_end = last_trial - j < trial_every() / 4 + 1 && stage_.kind == Kind::real;
            control_.next_trial = is_near_end || j == last_trial ? SIZE_MAX : std::min(j + trial_every(), last_trial);
        }
    }

    void start_check(const PendingCheck& check, const Batch& batch) {
        if (check.trial_steps == 0) {
            stats_reducer_.start(check.stats.elapsed, coarse_);
        } else {
            scheme_->try_both(check.done, check.trial_steps, batch, fine_, coarse_);
            trial_reducer_.start(fine_, coarse_);
        }
    }

    void finish_checks(std::vector<PendingCheck>& checks, const std::vector<Batch>& batches) {
        const auto collected = grid_.collect();
        std::span rest(collected);
        for (const Batch& batch : batches) {
            for (PendingCheck& check : checks) {
                if (check.trial_steps == 0) {
                    stats_reducer_.finish(rest, batch, check.stats);
                } else {
                    trial_reducer_.finish(rest[0], batch, check.trial);
                }
                rest = rest.subspan(check.trial_steps == 0 ? StatsReducer::reductions : 1);
            }
        }
    }

    /// Like the next two, it returns false if it has restarted the stage.
    bool passes(const FieldStats& stats, std::size_t done) {
        if (!std::isfinite(stats.whole().norm)) {
            recover(done);
            return false;
        }
        take_rates(stats, scheme_->next_divided(done - 1) <= done);
        const bool is_checked = stage_.kind == Kind::real || done == steps();
        const auto faults =
            is_checked ? monitor_.faults_in(stage_, stats, ensemble_.count()) : std::vector<GridMonitor::Fault>();
        const bool is_fatal = std::ranges::any_of(faults, [&](const auto& fault) { return monitor_.is_fatal(fault); });
        // A long step can cause the same symptoms as a poor grid. So a grid fault is first confirmed with a shorter
        // step.
        const bool is_suspect = is_fatal && controls() && !control_.is_confirming && !faults[0].is_collapse;
        const double resonance = is_suspect ? step() / error_.resonant_step() : 0;
        const double excess = controls() ? step() / error_.longest_step(control_.rates) : 0;
        if (resonance > 1 || (excess > 2 && (is_suspect || !is_fatal))) {
            control_.is_confirming = control_.is_confirming || is_fatal;
            // Resonances fill large wave numbers directly, and at a rate that does not fall with the step.
            const bool may_resonate = is_suspect && faults[0].violation.check == Check::resolution;
            const double spare = max_steps() / static_cast<double>(2 * steps());
            return shorten_or_give_up(
                std::max(std::min({resonance, may_resonate ? 64.0 : 4.0, spare}), std::min(excess, 8.0)), done);
        }
        for (const auto& fault : faults) monitor_.raise(fault);
        require_precision(done);
        if (!controls() || control_.check_every == 1 || rate_of_change(done) * elapsed(control_.check_every) < 10)
            return true;
        // The field has sped up so much since the last row that the checks may have missed something.
        control_.least_rate = rate_of_change(done);
        restart_stage();
        return false;
    }

    bool passes(const PendingCheck& check) {
        if (!controls()) return true;
        const bool is_divided = check.trial_steps == 1;
        const double difference =
            error_.difference(check.trial, is_divided ? 64 * control_.stepping.pieces : check.trial_steps, step(),
                              control_.rates, monitor_.history.largest_norm);
        if (!std::isfinite(difference)) {
            control_.stepping.pieces *= is_divided ? 4 : 1;
            recover(check.done + check.trial_steps);
            return false;
        }
        if (is_divided) return passes_divided(4.0 / 3 * difference, check.done);
        const auto order = static_cast<double>(stage_.order);
        const double rate = difference / (std::exp2(order) - 1) / elapsed(check.trial_steps);
        const double now = elapsed(check.done + check.trial_steps), horizon = error_.horizon(control_.rates);
        ErrorSum& sum = control_.regular;
        sum.add(rate * std::min(now - sum.elapsed, horizon), now, decay_rate());
        // The current error rate is also extrapolated over a quarter of the whole time. That allows for future errors,
        // and for earlier ones that an instability has since amplified.
        if (sum.error + rate * horizon / 4 <= stage_.tolerance) return true;
        const double at_end = sum.error * std::max(horizon / now, 1.0) + rate * horizon / 4;
        // A very large estimate is outside the asymptotic regime, so the factor is limited.
        return shorten_or_give_up(std::min(std::pow(at_end / (0.8 * stage_.tolerance), 1 / order), 8.0), check.done);
    }

    [[nodiscard]] double decay_rate() const { return 1 / error_.horizon(control_.rates) - 1 / stage_.duration; }

    /// Every divided step is tried, so their errors are simply added up.
    bool passes_divided(double error, std::size_t done) {
        control_.divided.add(error, elapsed(done), decay_rate());
        if (control_.divided.error <= stage_.tolerance / 2) return true;
        if (control_.stepping.pieces >= 1U << 14U) {
            give_up(
                fmt::format("near t = {:.6g} the terms change too abruptly for any step", stage_.at(elapsed(done)).t));
            return true;
        }
        control_.stepping.pieces *= control_.divided.error > 2 * stage_.tolerance ? 4 : 2;
        restart_stage();
        return false;
    }

    /// Restarts the stage with a shorter step and returns false, or gives up and returns true.
    bool shorten_or_give_up(double factor, std::size_t done) {
        shorten(std::max(factor, 1.01), done);
        if (controls()) restart_stage();
        return !controls();
    }

    /// Rounding errors in float32 are correlated from step to step, so they accumulate linearly.
    void require_precision(std::size_t done) {
        if (grid_.precision() != Precision::float32) return;
        const double before = stage_.part ? stage_.part->time_before : 0;
        const double factors = std::min(before + elapsed(done), error_.horizon(control_.rates, before)) / step() *
                               (stage_.order == 4 ? 5 : 1);
        const bool keeps_norm = control_.stepping.kept != ConservedNorm::none && steps() >= steps_to_keep_norm;
        const double drift = factors * (keeps_norm ? 5e-9 : 5e-8);
        if (drift <= 0.01) return;
        sink_.stop_unless_accepted({Check::precision, "compute.precision",
                                    fmt::format("the rounding of {} steps in float32 adds up to about {:.2g} %",
                                                done + static_cast<std::size_t>(before / step()), 100 * drift),
                                    "Use float64.", use_float64(), drift});
    }

    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Grid& grid_;
    GridMonitor& monitor_;
    Sink& sink_;
    TimeScan scan_;
    StepError error_;
    StatsReducer stats_reducer_;
    TrialReducer trial_reducer_;
    Pointwise identity_;
    Field coarse_, fine_;
    Control control_;
    std::unique_ptr<Scheme> scheme_;
    std::optional<Stepping> uniform_stepping_;
};

}  // namespace

std::unique_ptr<Stepper> make_timed_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble,
                                            GridMonitor& monitor, Sink& sink) {
    return std::make_unique<TimedStage>(setup, stage, ensemble, monitor, sink);
}

}  // namespace orrery::gp
