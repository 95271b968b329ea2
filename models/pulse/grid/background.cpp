#include "models/pulse/grid/background.hpp"

#include "models/pulse/engine/engine.hpp"
#include "models/pulse/grid/wrap_around.hpp"

namespace orrery::pulse {
namespace {

/// An upper bound on the energy of this many random samples over its mean, however often it is checked.
double excursion(double samples) {
    return 1 + 6 / std::sqrt(samples) + 12 / samples;
}

}  // namespace

Background::Background(const Setup& setup, const Space& space, const InputCheck& input, Precision precision)
    : setup_(setup), space_(space), rounding_(precision == Precision::float32 ? 1e-12 : 1e-24) {
    const double energy = space.power * space.grid.window;
    entrance_ = input_ = {0, std::vector<double>(setup.has_noise ? space.grid.points : 0, 1),
                          (input.steady + rounding_) * energy, (3 * input.rough + rounding_) * energy};
}

void Background::pass(State& state, double fraction, const Outcome& outcome) const {
    const std::vector<double> passed = power_passed(setup_.chain[state.index], fraction, space_.grid);
    // The nonlinearity may have moved continuous-wave energy to any frequency.
    const double most = outcome.saturated_gain * (passed.empty() ? 1 : std::ranges::max(passed));
    for (std::size_t mode = 0; mode < state.noise_gain.size(); ++mode)
        state.noise_gain[mode] *= outcome.saturated_gain * (passed.empty() ? 1 : passed[mode]);
    state.steady = most * state.steady + (outcome.tails + rounding_) * outcome.energy;
    state.rough = most * state.rough + rounding_ * outcome.energy;
    state.mixing += outcome.mixing;
    ++state.index;
}

Background::State Background::state_at(std::size_t index, double fraction, std::span<const Outcome> outcomes) {
    if (entrance_.index > index) entrance_ = input_;
    while (entrance_.index < index) pass(entrance_, 1, outcomes[entrance_.index]);
    State state = entrance_;
    if (fraction > 0) pass(state, fraction, outcomes[index]);
    return state;
}

std::vector<double> Background::noise_gain(std::size_t index, double fraction, std::span<const Outcome> outcomes) {
    return state_at(index, fraction, outcomes).noise_gain;
}

Background::Level Background::at(std::size_t index, double fraction, std::span<const Outcome> outcomes,
                                 const std::vector<bool>& band_edge) {
    const TimeGrid& grid = space_.grid;
    const State state = state_at(index, fraction, outcomes);
    const double lines = as_real(space_.samples() / grid.points), edge = 2 * as_real(edge_points(grid.points));
    // Under the pulse four-wave mixing amplifies noise of any frequency, by up to 2B² where there is no dispersion.
    const double mixed = 1 + 2 * squared(state.mixing) / grid.window;
    double noise = 0, at_band_edge = 0, squares = 0;
    for (std::size_t mode = 0; mode < state.noise_gain.size(); ++mode) {
        const double energy = lines * mixed * hbar * std::max(grid.omega(mode), 0.0) * state.noise_gain[mode];
        noise += energy;
        squares += energy * energy;
        at_band_edge += band_edge[mode] ? energy : 0;
    }
    // Filtered noise has fewer independent samples.
    const double part = edge / as_real(grid.points), modes = squares > 0 ? noise * noise / squares : 1;
    return {noise + state.steady, noise * std::min(part * excursion(part * modes * lines), 1.0) + state.steady,
            at_band_edge * std::max(excursion(edge * lines), 2.0) + state.rough};
}

}  // namespace orrery::pulse
