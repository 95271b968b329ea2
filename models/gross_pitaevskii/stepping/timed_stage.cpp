#include <fmt/format.h>

#include <cmath>

#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/checks/step_error.hpp"
#include "models/gross_pitaevskii/stepping/scheme.hpp"
#include "models/gross_pitaevskii/stepping/stepper.hpp"

namespace orrery::gp {
namespace {

/// Each of these holds a little memory on a device until it is collected.
constexpr std::size_t most_checks_a_turn = 128;

/// The errors of some steps so far, each weighted by how much of it lasts.
struct ErrorSum {
    double error = 0, elapsed = 0;

    void add(double more, double now, double forgetting) {
        error = error * std::exp(-forgetting * (now - elapsed)) + more;
        elapsed = now;
    }
};

/// All that the control of a stage carries. A checkpoint keeps it byte for byte.
struct Control {
    Stepping stepping;
    std::uint64_t level = 0;  ///< A row has 2^(level/2) times the steps that `dt` asks for.
    std::uint64_t attempts = 0, blow_ups = 0;
    bool has_gone_back = false, is_confirming = false, has_given_up = false;

    Rates rates;            ///< Of the latest look.
    double least_rate = 0;  ///< For the spacing of looks, once they have proved too far apart.
    ErrorSum regular, divided;
    std::uint64_t look_every = 1, next_look = 0, next_trial = 0;

    Rates first_rates;
    GridGuard::Memory first_memory;
};

/// A look or a trial, from the state after so many steps.
struct Checkup {
    std::size_t done;
    std::size_t trial_steps = 0;  ///< 0 for a look, 1 for a divided step.
    Look look;
    Trial trial;
};

/// Runs a real or imaginary stage at one length of step, and from its start again if that proves too long.
///
/// Equal steps keep the splitting symplectic and the result smooth in the parameters. They also cover an instability:
/// the error made while a mode is still small grows with it, and so asks for the step that the grown mode does.
class TimedStage : public Stepper {
public:
    TimedStage(const Setup& setup, const Stage& stage, Ensemble& ensemble, GridGuard& guard, Sink& sink)
        : setup_(setup),
          stage_(stage),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          guard_(guard),
          sink_(sink),
          scan_(setup, stage),
          error_(setup, stage, grid_.precision()),
          looker_(setup, stage, ensemble),
          comparer_(setup, stage, ensemble),
          identity_(grid_.compile(setup.psi())),
          coarse_(grid_.field(setup.components)),
          fine_(stage.controls_step ? grid_.field(setup.components) : nullptr) {
        ensemble.carry(stage.controls_step ? 2 : 1);
        guard.study(stage);
    }

    void begin() override {
        if (stage_.kind == Kind::imaginary) Normaliser(setup_, stage_.norm, ensemble_).begin();
        if (stage_.controls_step) copy(1, 0);
        const Look look = looker_.now(0, coarse_);
        if (!std::isfinite(look.whole().norm)) fail_as_not_finite(0);
        guard_.enter(stage_, look, ensemble_.count());
        if (stage_.kind == Kind::real) {
            for (const auto& fault : guard_.faults_in(stage_, look, ensemble_.count())) guard_.raise(fault);
        }
        control_.first_memory = guard_.memory;
        control_.stepping.steps_a_row = stage_.least_steps_a_row;
        const auto divisions = scan_.divisions(std::min(step(), scan_.longest_step()));
        take_rates(look, !divisions.empty() && divisions[0] < std::min(step(), scan_.longest_step()));
        control_.first_rates = control_.rates;
        if (stage_.controls_step) {
            const double longest = std::min({error_.longest_step(control_.rates), scan_.longest_step(),
                                             stage_.has_dt ? HUGE_VAL : error_.first_guess(control_.rates)});
            if (step() > longest) shorten(step() / longest, 0);
        }
        if (grid_.precision() == Precision::float32 && stage_.kind == Kind::real && !look.has_empty_trajectory &&
            conserves_norm(setup_, stage_))
            control_.stepping.kept = stage_.couples_components() || look.has_empty_component ? Kept::total : Kept::each;
        start();
    }

    Advance advance(std::size_t done, std::size_t most) override {
        const std::size_t row_end = (done / steps_a_row() + 1) * steps_a_row();
        std::size_t end = std::min(done + most, row_end);
        std::vector<Checkup> checkups = plan_checkups(done, end);
        std::vector<Batch> batches;
        ensemble_.change([&](const Batch& batch) {
            batches.push_back(batch);
            auto next = checkups.begin();
            for (std::size_t j = done; j <= end; ++j) {
                for (; next != checkups.end() && next->done == j; ++next) start_checkup(*next, batch);
                if (j < end) scheme_->step(j, batch);
            }
        });
        finish_checkups(checkups, batches);
        for (const Checkup& checkup : checkups) {
            if (!(checkup.trial_steps == 0 ? passes(checkup.look, checkup.done) : passes(checkup)))
                return {0, false, {}, true};
        }
        if (end == row_end) space_checkups(end);
        return {end - done, end == row_end};
    }

    void recover(std::size_t done) override {
        if (!controls() || ++control_.blow_ups > 2) fail_as_not_finite(done);
        shorten(8, done);
        go_back();
    }

    [[nodiscard]] std::size_t steps_a_row() const override { return control_.stepping.steps_a_row; }

    void visit(Archive& state) override {
        state(control_);
        if (state.is_loading()) make_scheme();
        state(*scheme_);
    }

private:
    [[nodiscard]] bool controls() const { return stage_.controls_step && !control_.has_given_up; }
    [[nodiscard]] std::size_t steps() const { return stage_.saves * steps_a_row(); }
    [[nodiscard]] double step() const { return stage_.step(steps_a_row()); }
    [[nodiscard]] double most_steps() const {
        return std::clamp(16 * static_cast<double>(stage_.saves * stage_.least_steps_a_row), 1e8, 1e11);
    }
    [[nodiscard]] double elapsed(std::size_t done) const { return static_cast<double>(done) * step(); }

    void copy(std::size_t to, std::size_t from) {
        ensemble_.change(
            [&](const Batch&) { grid_.assign(ensemble_.carried(to), identity_, {ensemble_.carried(from)}); });
    }

    /// The height of a kick says nothing about the steps around it.
    void take_rates(const Look& look, bool is_in_kick) {
        const Rates now(stage_, look, grid_.precision());
        if (!is_in_kick) control_.rates = now;
        control_.rates.kinetic = now.kinetic;
        control_.rates.kinetic_size = now.kinetic_size;
    }

    void make_scheme() {
        Stepping stepping = control_.stepping;
        if (steps() < 1024) stepping.kept = Kept::none;
        scheme_.reset();
        scheme_ = stage_.kind == Kind::real ? make_real_time_scheme(setup_, stage_, stepping, scan_, ensemble_)
                                            : make_imaginary_time_scheme(setup_, stage_, stepping, ensemble_);
    }

    void start() {
        make_scheme();
        scheme_->begin();
        control_.regular = control_.divided = {};
        control_.next_look = control_.next_trial = SIZE_MAX;
        space_checkups(0);
        // The roughness of a guess is soon gone, and the errors made on it too.
        control_.next_trial = stage_.kind == Kind::real ? 0 : std::min<std::size_t>(control_.next_look, steps_a_row());
    }

    void go_back() {
        copy(0, 1);
        control_.has_gone_back = true;
        guard_.memory = control_.first_memory;
        control_.rates = control_.first_rates;
        start();
    }

    /// Makes the step shorter by at least this factor, or gives up.
    void shorten(double factor, std::size_t done) {
        const auto least = static_cast<double>(stage_.least_steps_a_row);
        const auto at_level = [&](std::uint64_t level) {
            return std::ceil(least * std::exp2(static_cast<double>(level) / 2));
        };
        const double wanted = factor * static_cast<double>(steps_a_row());
        // At a wall the error does not fall until a step turns the phase there by about a radian.
        const bool is_hopeless =
            control_.attempts >= 3 && error_.potential_range() * stage_.duration > 10 * most_steps();
        if (is_hopeless || wanted * static_cast<double>(stage_.saves) > most_steps() || ++control_.attempts > 12) {
            give_up(
                fmt::format("from t = {:.6g} on, steps of {:.3g} are too long for a tolerance of {:.3g}, and no "
                            "reasonable number of shorter ones will do",
                            stage_.at(elapsed(done)).t, step(), stage_.written_tolerance));
            return;
        }
        while (at_level(control_.level) < wanted) ++control_.level;
        control_.stepping.steps_a_row = static_cast<std::size_t>(at_level(control_.level));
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

    /// Nothing that involves the bulk of the field is over in less than a few times the inverse spread of its energy.
    /// Beyond that, the checks take a few per cent of the steps, or of a run too small for that to matter.
    void space_checkups(std::size_t done) {
        const std::size_t values = setup_.components * setup_.box.point_count() * ensemble_.count();
        const std::size_t looks =
            std::clamp<std::size_t>(std::max(steps() / 160, std::min<std::size_t>(8192 / values, 24)), 1, 64);
        const double every = std::min(static_cast<double>(divide_up(steps(), looks)),
                                      2.5 / (std::max(rate_of_change(done), control_.least_rate) * step()));
        control_.look_every = static_cast<std::size_t>(std::max(every, 1.0));
        control_.next_look = std::min<std::size_t>({control_.next_look, done + control_.look_every, steps()});
        control_.next_trial = std::min<std::size_t>(control_.next_trial, done + trial_every());
    }

    [[nodiscard]] double rate_of_change(std::size_t done) const {
        if (stage_.kind != Kind::real) return 0;
        const double rotation = HostFunction(stage_.rotation.value)(stage_.at(elapsed(done)).uniforms());
        return std::max({control_.rates.kinetic, control_.rates.local, 2 * std::abs(rotation)});
    }

    [[nodiscard]] std::size_t trial_every() const { return 3 * control_.look_every; }

    /// Those due from step `done` to step `end`, which it brings forward if they are many.
    std::vector<Checkup> plan_checkups(std::size_t done, std::size_t& end) {
        // Over more steps the errors that only oscillate weigh less against those that add up.
        // A step that has been found wanting gets longer trials, which may save far more steps than they take.
        const std::size_t pairs = std::clamp<std::size_t>(trial_every() / (control_.has_gone_back ? 30 : 200), 1, 256);
        const std::size_t window = stage_.kind == Kind::real ? 2 * pairs : 2;
        const std::size_t last_trial = stage_.kind == Kind::real ? steps() - std::min(window, steps()) : steps();
        std::vector<Checkup> checkups;
        for (std::size_t j = done;; ++j) {
            const std::size_t divided = controls() ? scheme_->next_divided(j) : SIZE_MAX;
            const std::size_t trial = controls() ? std::max<std::size_t>(j, control_.next_trial) : SIZE_MAX;
            j = std::min<std::size_t>({control_.next_look, trial, divided});
            if (checkups.size() >= most_checks_a_turn) end = std::min(end, j);
            if (j > end || (j == end && end < steps())) return checkups;
            if (j == control_.next_look) {
                checkups.push_back({j, 0, {elapsed(j)}});
                control_.next_look = j == steps() ? SIZE_MAX : std::min<std::size_t>(j + control_.look_every, steps());
            }
            if (j == divided && j < steps()) checkups.push_back({j, 1});
            if (j == trial && j > last_trial) control_.next_trial = SIZE_MAX;
            if (j != trial || j > last_trial || divided - j < 2) continue;
            checkups.push_back({j, std::min(window, (divided - j) / 2 * 2)});
            const bool is_near_end = last_trial - j < trial_every() / 4 + 1 && stage_.kind == Kind::real;
            control_.next_trial = is_near_end || j == last_trial ? SIZE_MAX : std::min(j + trial_every(), last_trial);
        }
    }

    void start_checkup(const Checkup& checkup, const Batch& batch) {
        if (checkup.trial_steps == 0) {
            looker_.start(checkup.look.elapsed, coarse_);
        } else {
            scheme_->try_both(checkup.done, checkup.trial_steps, batch, fine_, coarse_);
            comparer_.start(fine_, coarse_);
        }
    }

    void finish_checkups(std::vector<Checkup>& checkups, const std::vector<Batch>& batches) {
        const auto collected = grid_.collect();
        std::span rest(collected);
        for (const Batch& batch : batches) {
            for (Checkup& checkup : checkups) {
                if (checkup.trial_steps == 0) {
                    looker_.finish(rest, batch, checkup.look);
                } else {
                    comparer_.finish(rest[0], batch, checkup.trial);
                }
                rest = rest.subspan(checkup.trial_steps == 0 ? Looker::reductions : 1);
            }
        }
    }

    /// Like the next, it returns false if it has gone back.
    bool passes(const Look& look, std::size_t done) {
        if (!std::isfinite(look.whole().norm)) {
            recover(done);
            return false;
        }
        take_rates(look, scheme_->next_divided(done - 1) <= done);
        const bool is_judged = stage_.kind == Kind::real || done == steps();
        const auto faults =
            is_judged ? guard_.faults_in(stage_, look, ensemble_.count()) : std::vector<GridGuard::Fault>();
        const bool is_fatal = std::ranges::any_of(faults, [&](const auto& fault) { return guard_.is_fatal(fault); });
        // The grid is not blamed for what a long step may have done, until a shorter one does it too.
        const bool is_suspect = is_fatal && controls() && !control_.is_confirming && !faults[0].is_collapse;
        const double resonance = is_suspect ? step() / error_.resonant_step() : 0;
        const double excess = controls() ? step() / error_.longest_step(control_.rates) : 0;
        if (resonance > 1 || (excess > 2 && (is_suspect || !is_fatal))) {
            control_.is_confirming = control_.is_confirming || is_fatal;
            // Resonances fill large wave numbers directly, and at a rate that does not fall with the step.
            const bool may_resonate = is_suspect && faults[0].violation.check == Check::resolution;
            const double spare = most_steps() / static_cast<double>(2 * steps());
            return goes_on_despite(
                std::max(std::min({resonance, may_resonate ? 64.0 : 4.0, spare}), std::min(excess, 8.0)), done);
        }
        for (const auto& fault : faults) guard_.raise(fault);
        require_precision(done);
        if (!controls() || control_.look_every == 1 || rate_of_change(done) * elapsed(control_.look_every) < 10)
            return true;
        // The field has sped up so much since the last row that the looks may have missed something.
        control_.least_rate = rate_of_change(done);
        go_back();
        return false;
    }

    bool passes(const Checkup& checkup) {
        if (!controls()) return true;
        const bool is_divided = checkup.trial_steps == 1;
        const double difference =
            error_.difference(checkup.trial, is_divided ? 64 * control_.stepping.pieces : checkup.trial_steps, step(),
                              control_.rates, guard_.memory.largest_norm);
        if (!std::isfinite(difference)) {
            control_.stepping.pieces *= is_divided ? 4 : 1;
            recover(checkup.done + checkup.trial_steps);
            return false;
        }
        if (is_divided) return passes_divided(4.0 / 3 * difference, checkup.done);
        const auto order = static_cast<double>(stage_.order);
        const double rate = difference / (std::exp2(order) - 1) / elapsed(checkup.trial_steps);
        const double now = elapsed(checkup.done + checkup.trial_steps), horizon = error_.horizon(control_.rates);
        ErrorSum& sum = control_.regular;
        sum.add(rate * std::min(now - sum.elapsed, horizon), now, forgetting());
        // The present rate counts for a quarter of the whole time too. It tells of what is to come, and of earlier
        // errors that an instability has since amplified.
        if (sum.error + rate * horizon / 4 <= stage_.tolerance) return true;
        const double at_end = sum.error * std::max(horizon / now, 1.0) + rate * horizon / 4;
        // An estimate that is far out is no measure of the step that is needed.
        return goes_on_despite(std::min(std::pow(at_end / (0.8 * stage_.tolerance), 1 / order), 8.0), checkup.done);
    }

    [[nodiscard]] double forgetting() const { return 1 / error_.horizon(control_.rates) - 1 / stage_.duration; }

    /// Every divided step is tried, so their errors are simply added up.
    bool passes_divided(double error, std::size_t done) {
        control_.divided.add(error, elapsed(done), forgetting());
        if (control_.divided.error <= stage_.tolerance / 2) return true;
        if (control_.stepping.pieces >= 1U << 14U) {
            give_up(
                fmt::format("near t = {:.6g} the terms change too abruptly for any step", stage_.at(elapsed(done)).t));
            return true;
        }
        control_.stepping.pieces *= control_.divided.error > 2 * stage_.tolerance ? 4 : 2;
        go_back();
        return false;
    }

    /// Goes back with a shorter step, unless it gives up.
    bool goes_on_despite(double factor, std::size_t done) {
        shorten(std::max(factor, 1.01), done);
        if (controls()) go_back();
        return !controls();
    }

    /// Rounding in float32 repeats itself from step to step, so it adds up as an error of the step does.
    void require_precision(std::size_t done) {
        if (grid_.precision() != Precision::float32) return;
        const double factors =
            std::min(elapsed(done), error_.horizon(control_.rates)) / step() * (stage_.order == 4 ? 5 : 1);
        const double drift = factors * (control_.stepping.kept == Kept::none ? 5e-8 : 5e-9);
        if (drift <= 0.01) return;
        sink_.stop_unless_accepted(
            {Check::precision, "compute.precision",
             fmt::format("the rounding of {} steps in float32 adds up to about {:.2g} %", done, 100 * drift),
             "Use float64.", use_float64(), drift});
    }

    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Grid& grid_;
    GridGuard& guard_;
    Sink& sink_;
    TimeScan scan_;
    StepError error_;
    Looker looker_;
    Comparer comparer_;
    Pointwise identity_;
    Field coarse_, fine_;
    Control control_;
    std::unique_ptr<Scheme> scheme_;
};

}  // namespace

std::unique_ptr<Stepper> make_timed_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble,
                                            GridGuard& guard, Sink& sink) {
    return std::make_unique<TimedStage>(setup, stage, ensemble, guard, sink);
}

}  // namespace orrery::gp
