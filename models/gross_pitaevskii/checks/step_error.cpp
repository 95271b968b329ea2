#include "models/gross_pitaevskii/checks/step_error.hpp"

#include <cmath>

#include "compute/grid/tabulate.hpp"

namespace orrery::gp {
namespace {

/// 0 where the square has overflowed.
double root(double square) {
    return std::isfinite(square) && square > 0 ? std::sqrt(square) : 0;
}

bool is_constant(const Matrix& term) {
    return term.is_diagonal() && (term.dependence() & (on_space | on_state)) == 0;
}

double diagonal_range(const Matrix& term, const Setup& setup, const Stage& stage) {
    std::vector<Real> diagonal;
    for (std::size_t c = 0; c < setup.components; ++c) diagonal.push_back(at_instant({term(c, c)}, stage.at(0))[0].re);
    double range = 0;
    for (const Survey& found : survey(diagonal, setup.box.points)) range = std::max(range, found.most - found.least);
    return range;
}

/// Whether a pump, or a G that changes with the phase of ψ, makes a constant in H matter.
bool sets_phase(const Setup& setup, const Stage& stage) {
    const Vector state = generic_state(setup, 1),
                 g = at_instant(stage.nonlinearity.value.entries(), stage.at(0.618 * stage.duration));
    const Vector before = at_state(g, state), change = at_state(g, cis(1) * state) - before;
    std::vector<std::size_t> corner = setup.box.points;
    for (std::size_t& count : corner) count = std::min<std::size_t>(count, 8);
    const auto found = survey(std::array{abs2(before), abs2(change)}, corner);
    return stage.is_pumped() || found[1].sum > 1e-20 * found[0].sum;
}

}  // namespace

Rates::Rates(const Stage& stage, const FieldStats& stats, Precision precision) {
    const auto groups = stats.groups(stage);
    loss = groups.empty() ? 0 : HUGE_VAL;
    for (const FieldStats::Component& group : groups) {
        const auto take = [&](const FieldStats::Moments& part, double& spread, double& size) {
            const double square = part.second / group.norm;
            size = std::max(size, root(square));
            spread =
                std::max(spread, root((1 - 20 * epsilon(precision)) * square - std::norm(part.first / group.norm)));
        };
        take(group.kinetic, kinetic, kinetic_size);
        take(group.local, local, local_size);
        loss = std::min(loss,
                        -growth_under(group.kinetic, group.norm, stage) - growth_under(group.local, group.norm, stage));
    }
    if (groups.empty()) return;
    interaction = std::abs(stats.interaction) / stats.whole().norm;
    noise_gain = stats.multiplicative_noise / stats.whole().norm;
}

TrialReducer::TrialReducer(const Setup& setup, const Stage& stage, Ensemble& ensemble)
    : setup_(setup), stage_(stage), ensemble_(ensemble) {
    const Vector psi = setup.psi(), fine = input(1, setup.components), difference = input(2, setup.components) - fine;
    const Complex free_direction = stage.kind == Kind::real ? Complex(0, 1) : Complex(1);
    sums_.sum("before", dots(psi, psi)).sum("after", dots(fine, fine)).sum("error", dots(difference, difference));
    sums_.sum("free", dots(free_direction * fine, difference));
}

void TrialReducer::start(const Field& fine, const Field& coarse) {
    sums_.run_later(ensemble_.grid(), {ensemble_.psi(), fine, coarse});
}

void TrialReducer::finish(const std::vector<double>& collected, const Batch& batch, Trial& trial) const {
    const auto sums = sums_.totals_from(collected);
    const double weight = 1 / static_cast<double>(ensemble_.count());
    const bool is_pumped = stage_.is_pumped();
    for (std::size_t m = 0; m < batch.count; ++m) {
        const auto after = sums.all(m, "after"), free = sums.all(m, "free");
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const bool is_alone = stage_.norm.size() > 1;
            const double norm = is_alone ? after[c] : total(after);
            const double fraction = is_pumped || norm == 0 ? 0 : (is_alone ? free[c] : total(free)) / norm;
            trial.error[c] += weight * (sums.all(m, "error")[c] - fraction * (2 * free[c] - fraction * after[c]));
            trial.before[c] += weight * sums.all(m, "before")[c];
            trial.after[c] += weight * after[c];
        }
    }
}

StepError::StepError(const Setup& setup, const Stage& stage, Precision precision)
    : setup_(setup),
      stage_(stage),
      epsilon_(epsilon(precision)),
      sets_phase_(sets_phase(setup, stage)),
      is_split_(sets_phase_ || (!is_constant(stage.dispersion.value) &&
                                !is_constant(stage.potential.value + stage.nonlinearity.value))) {
    for (std::size_t c = 0; c < setup.components && stage.is_noisy(); ++c) {
        const Complex d = stage.dispersion.value(c, c), v = at_instant({stage.potential.value(c, c)}, stage.at(0))[0];
        for (const Complex& entry : {d, v}) {
            const Real loss = abs(entry.im - stage.damping * entry.re);
            fastest_loss_ = std::max(fastest_loss_, survey({&loss, 1}, setup.box.points)[0].most);
        }
    }
    // Sampled at multiples of the golden ratio, with which no periodic drive is in phase.
    const bool varies = (dependence_of(stage.pump.value) & on_uniforms) != 0;
    const int times = !stage.is_pumped() || !stage.controls_step ? 0 : (varies ? 5 : 1);
    for (int k = 1; k <= times; ++k) {
        const Vector pump =
            at_instant(stage.pump.value, stage.at(stage.duration * std::fmod(k * std::numbers::phi, 1)));
        const auto found = survey(dots(pump, pump), setup.box.points);
        for (std::size_t c = 0; c < setup.components; ++c) mean_pump_[c] += root(found[c].sum) / times;
    }
}

double StepError::longest_step(const Rates& rates) const {
    // A constant far beyond 1/h would overflow the exponentials, and G makes a long step overshoot to a false state.
    if (stage_.kind == Kind::imaginary)
        return std::min(
            {10 / std::max(rates.kinetic_size, rates.local_size), 1 / rates.local, 0.3 / rates.interaction});
    const double turning =
        sets_phase_ ? std::max(rates.kinetic_size, rates.local_size) : std::max(rates.kinetic, rates.local);
    const double strictness = std::clamp(std::sqrt(stage_.written_tolerance / 0.01), 0.1, 1.0);
    // Trials omit noise, so it is bounded here. With loss, the noise level has a relative error of (loss h)²/3, and the
    // growth from multiplicative noise has an error of first order in h.
    return std::min({strictness * (is_split_ ? 0.5 : 2) / turning, std::sqrt(3 * stage_.tolerance) / fastest_loss_,
                     2 * stage_.tolerance / (rates.noise_gain * rates.noise_gain * horizon(rates))});
}

double StepError::first_guess(const Rates& rates) const {
    const double rate = (is_split_ ? rates.kinetic + rates.local : 0) + rates.interaction;
    return std::min((stage_.part ? stage_.part->whole_duration : stage_.duration) / 16,
                    (stage_.order == 4 ? 0.4 : 0.2) / rate);
}

double StepError::horizon(const Rates& rates, double time_before) const {
    // Errors decay in a driven-dissipative field and in imaginary time. In a field that only decays, relative errors
    // stay.
    const bool is_driven = stage_.is_pumped() || stage_.is_noisy();
    const double decay_rate = stage_.kind == Kind::imaginary ? rates.kinetic / 2 : (is_driven ? rates.loss : 0);
    const double duration = time_before + stage_.duration;
    return decay_rate > 0 ? std::min(duration, 5 / decay_rate) : duration;
}

double StepError::difference(const Trial& trial, std::size_t steps, double h, const Rates& rates,
                             const PerComponent& largest_norm) const {
    const double factors = static_cast<double>(steps * (stage_.order == 4 ? 5 : 1)), all = total(trial.after);
    const double rounding =
        epsilon_ * (1 + h * (rates.local_size + rates.kinetic_size)) * (2 * std::sqrt(factors) + 0.7 * factors);
    const bool is_coupled = stage_.couples_components();
    const double response = 0.1 / (rates.kinetic_size + rates.local_size + 1 / stage_.duration);
    const double whole = std::max(std::sqrt(all), response * total(mean_pump_));
    double worst = 0;
    for (std::size_t c = 0; c < setup_.components; ++c) {
        if (!std::isfinite(trial.error[c] + trial.after[c])) return HUGE_VAL;
        // For a component that grows from zero, the error is relative to the size that it will reach.
        double size = std::max(
            {std::sqrt(std::max(trial.after[c], 1e-2 * largest_norm[c])), 1e-2 * whole, response * mean_pump_[c]});
        if (is_coupled && trial.before[c] < 0.25 * trial.after[c]) {
            const double gained = std::sqrt(trial.after[c]) - std::sqrt(trial.before[c]);
            size = std::max(size, std::min(gained * horizon(rates) / 8 / (static_cast<double>(steps) * h), whole));
        }
        const double floor = rounding * std::sqrt(is_coupled ? all : trial.after[c]);
        if (size > 0) worst = std::max(worst, (root(trial.error[c]) - floor) / size);
    }
    return worst;
}

double StepError::resonant_step() const {
    const bool may_resonate = is_split_ && stage_.kind == Kind::real;
    return may_resonate ? std::numbers::pi / diagonal_range(stage_.dispersion.value, setup_, stage_) : HUGE_VAL;
}

double StepError::potential_range() const {
    return diagonal_range(stage_.potential.value, setup_, stage_);
}

}  // namespace orrery::gp
