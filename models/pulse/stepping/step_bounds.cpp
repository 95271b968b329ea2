#include "models/pulse/stepping/step_bounds.hpp"

namespace orrery::pulse {
namespace {

/// The linear operator averaged over a row, scaled to the element's length.
class RowDispersion {
public:
    RowDispersion(const Equation& equation, const TimeGrid& grid, double from, double to)
        : equation_(equation), grid_(grid), coefficients_(equation.coefficients(from, to)) {
        for (double& coefficient : coefficients_) coefficient /= to - from;
    }

    [[nodiscard]] std::size_t bin_near(double omega) const {
        const double bin = std::round((omega - grid_.centre) * grid_.window / (2 * pi)) + as_real(grid_.points / 2);
        return static_cast<std::size_t>(std::clamp(bin, 0.0, as_real(grid_.points - 1)));
    }

    [[nodiscard]] double turns(std::size_t component, std::size_t bin) const {
        return sum_of(equation_.phases, 0, component, bin);
    }

    [[nodiscard]] double loss(std::size_t bin) const {
        return sum_of(equation_.losses, equation_.phases.size(), 0, bin);
    }

    [[nodiscard]] double delay(std::size_t component, std::size_t bin) const {
        bin = std::clamp<std::size_t>(bin, 1, grid_.points - 2);
        return (turns(component, bin + 1) - turns(component, bin - 1)) * grid_.window / 2;
    }

private:
    [[nodiscard]] double sum_of(const std::vector<Table>& tables, std::size_t first, std::size_t component,
                                std::size_t bin) const {
        double sum = 0;
        for (const Table& table : tables) sum += coefficients_[first++] * table(component, 0, grid_.bin_of(bin));
        return sum;
    }

    const Equation& equation_;
    const TimeGrid& grid_;
    std::vector<double> coefficients_;
};

/// Steps h sample the nonlinearity as a grating would, which phase-matches four-wave mixing at a mismatch of 2π/h.
void bound_sidebands(const RowDispersion& row, const TimeGrid& grid, const StepBounds::PulseSummary& summary,
                     bool has_noise, StepBounds& bounds) {
    // Rounding errors start far smaller than quantum noise, so they may grow much more.
    const double duty = summary.duration / grid.window, min_gain = has_noise ? 0.5 : 8,
                 max_scatter = has_noise ? (duty > 0.1 ? 0.005 : 0.02) : 4;
    const std::size_t pump = row.bin_near(summary.omega), half = grid.points / 2, stride = (half + 63) / 64;
    for (std::size_t k = half - 1; k > 0; k -= std::min(k, stride)) {
        const std::size_t up = (pump + k) % grid.points, down = (pump + grid.points - k) % grid.points;
        if (!grid.is_live(grid.bin_of(up)) || !grid.is_live(grid.bin_of(down))) continue;
        // Sidebands grow until they walk off the pulse, and again each time they wrap around the window.
        const double walk_off = std::max(std::abs(row.delay(0, up) - row.delay(0, pump)),
                                         std::abs(row.delay(0, down) - row.delay(0, pump))),
                     gain = bounds.rate *
                            std::min(std::max(summary.duration / walk_off, duty > 0.1 ? duty : duty / 3), 1.0);
        if (!(gain > min_gain)) continue;
        const double mismatch = std::abs(row.turns(0, up) + row.turns(0, down) - 2 * row.turns(0, pump)),
                     resonant = 0.9 / (mismatch + bounds.rate / pi);
        if (resonant < bounds.resonant) bounds.sideband_gain = gain;
        bounds.resonant = std::min(bounds.resonant, resonant);
        bounds.scattered = std::min(bounds.scattered, std::max(resonant, max_scatter / (bounds.rate * gain)));
    }
}

}  // namespace

StepBounds::PulseSummary::PulseSummary(const Snapshot& snapshot, const TimeGrid& grid)
    : peak(snapshot.peak_intensity),
      duration(snapshot.peak_power > 0 ? snapshot.energy / snapshot.peak_power : 0),
      omega(grid.omega(snapshot.peak_mode)) {}

StepBounds::StepBounds(const Setup& setup, const Equation& equation, const TimeGrid& grid, const PulseSummary& summary,
                       bool is_periodic, double from, double to) {
    // A carrier-resolved element's steps already resolve its fastest phase.
    if (grid.points == 1 || equation.carrier) return;
    const RowDispersion row(equation, grid, from, to);
    const std::size_t pump = row.bin_near(summary.omega);
    rate = std::abs(equation.gamma * equation.profiles.integral(0, from, to)) / (to - from) * equation.element->length *
           summary.peak * std::exp(std::clamp(-2 * row.loss(pump) * (to - from), 0.0, 5.0));
    bound_sidebands(row, grid, summary, setup.has_noise, *this);

    double earliest = HUGE_VAL, latest = -HUGE_VAL, shortest = HUGE_VAL;
    for (const Source& source : setup.sources) {
        if (source.shape != Source::Form::cw)
            shortest = std::min(shortest, source.t0 > 0 ? source.t0 : summary.duration / 2);
        for (std::size_t p = 0; p < setup.components; ++p) {
            earliest = std::min(earliest, row.delay(p, row.bin_near(source.omega)));
            latest = std::max(latest, row.delay(p, row.bin_near(source.omega)));
        }
    }
    // A step with less nonlinear phase than this cannot miss anything that matters.
    constexpr double min_phase = 1e-3;
    if (latest > earliest && rate > 0) collision = std::max(shortest / (latest - earliest), min_phase / rate);
    if (!is_periodic)
        crossing = grid.window / 20 / std::max({std::abs(earliest), std::abs(latest), std::abs(row.delay(0, pump))});
}

}  // namespace orrery::pulse
