#include "models/pulse/grid/grid_monitor.hpp"

#include <fmt/format.h>

#include "models/pulse/grid/wrap_around.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/pulse/stepping/step_bounds.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// The fraction of a higher-order soliton's energy at the edge of the spectrum that changes its field by about 1 %.
constexpr double soliton_edge_fraction = 2e-6;
constexpr double fission_order = 5;

/// Two carriers mix into a comb, whose lines may step over the edge of the spectrum. So the place to which the first
/// line beyond it would alias counts as edge too, unless a line belongs there.
void add_images(double first, double second, const TimeGrid& grid, std::vector<bool>& is_edge) {
    const double spacing = std::abs(second - first), reach = grid.reach(), offset = first - grid.centre;
    if (spacing < reach / 5) return;
    for (const double side : {-1.0, 1.0}) {
        const double image = offset + side * (std::floor((reach - side * offset) / spacing + 1) * spacing - 2 * reach);
        const double gap = std::abs(std::remainder(image - offset, spacing));
        for (std::size_t mode = 0; mode < grid.points && gap > spacing / 16; ++mode) {
            if (std::abs(grid.offset(mode) - image) <= gap / 3) is_edge[mode] = true;
        }
    }
}

std::vector<bool> band_edge_of(const Setup& setup, const TimeGrid& grid) {
    std::vector<bool> is_edge;
    for (std::size_t mode = 0; mode < grid.points; ++mode)
        is_edge.push_back(is_at_edge(grid.bin_of(mode), grid.points));
    const auto mixes = [](const Element& element) { return element.medium && !element.medium->gamma.is(0); };
    if (grid.points == 1 || setup.has(&Medium::band) || std::ranges::none_of(setup.chain, mixes)) return is_edge;
    // With three or more carriers the comb is dense enough to reach the edge itself.
    if (setup.sources.size() == 2) add_images(setup.sources[0].omega, setup.sources[1].omega, grid, is_edge);
    return is_edge;
}

/// The fractions of an element's length at which dispersion has stretched the pulse most.
std::vector<double> extremes_of(const Element& element) {
    std::vector<double> fractions{1};
    if (!element.medium || element.takes_steps) return fractions;
    for (const LinearTerm& term : phase_terms(element)) {
        if (term.coefficient.constant()) continue;
        const Profiles profile(term.coefficient);
        std::vector<double> rows;
        for (std::size_t row = 1; row <= element.rows; ++row) rows.push_back(as_real(row) / as_real(element.rows));
        const auto [least, most] = std::ranges::minmax(rows, {}, [&](double to) { return profile.integral(0, 0, to); });
        for (const double fraction : {least, most}) {
            if (std::ranges::count(fractions, fraction) == 0) fractions.push_back(fraction);
        }
    }
    return fractions;
}

double soliton_order(const Element& element, const Snapshot& snapshot, const TimeGrid& grid) {
    constexpr double min_phase = 3;
    if (!element.takes_steps) return 0;
    const StepBounds::PulseSummary pulse(snapshot, grid);
    const double rate = Profiles(element.medium->gamma).integral(0, 0, 1) * pulse.peak,
                 binding = -rate / curvature_of(element)(pulse.omega);
    return std::abs(rate) * element.length > min_phase && binding > 0 ? std::sqrt(binding) * pulse.duration / 2 : 0;
}

Numbers in_axes_of(const Element& element, Numbers field) {
    const double cosine = std::cos(element.angle), sine = std::sin(element.angle);
    for (std::size_t j = 0, half = field.size() / 2; j < half && element.angle != 0; ++j)
        std::tie(field[j], field[half + j]) =
            std::pair(cosine * field[j] + sine * field[half + j], cosine * field[half + j] - sine * field[j]);
    return field;
}

}  // namespace

GridMonitor::GridMonitor(const Setup& setup, const GridPlan& plan, const Input& input, Precision precision, Sink& sink)
    : setup_(setup),
      plan_(plan),
      grid_(plan.grid()),
      sink_(sink),
      fit_(setup, input),
      background_(setup, input.space(), fit_, precision),
      band_edge_(band_edge_of(setup, grid_)),
      planned_limits_{plan.limit(Axis::time), plan.limit(Axis::frequency)},
      outcomes_(setup.chain.size()),
      soliton_orders_(setup.chain.size()) {}

/// The solitons within a higher-order one have no binding energy, so even slight aliasing moves them apart: 3e-6 at
/// the edge can change the field by a tenth.
double GridMonitor::strictness(std::size_t axis) const {
    const double order = soliton_orders_[state_.element];
    if (axis == 0 || order < 1.3) return 1;
    if (state_.is_first_shot != 0 && planned_limits_[1] < edge_stop_fraction) return 10;
    return order < fission_order ? edge_stop_fraction / soliton_edge_fraction : 1;
}

/// Fission magnifies aliasing too, but the grids that are published for supercontinua put 3e-5 at the edge.
bool GridMonitor::may_note_fission(std::size_t axis) const {
    return axis == 1 && soliton_orders_[state_.element] >= fission_order && strictness(axis) == 1 &&
           state_.is_first_shot != 0 && state_.has_noted_fission == 0;
}

double GridMonitor::limit(std::size_t axis) const {
    if (may_note_fission(axis)) return soliton_edge_fraction;
    return (state_.is_first_shot != 0 ? planned_limits_.at(axis) : edge_stop_fraction) / strictness(axis);
}

/// Energy that reached an edge at `fraction` of the element is assumed to spread in proportion to the distance. A
/// soliton's spectrum does so only until about twice its fission length.
double GridMonitor::growth_needed(const Element& element, double fraction, std::size_t axis) const {
    const double order = soliton_orders_[state_.element];
    const double fission = order / (Profiles(element.medium ? element.medium->gamma : 0).largest(0) * state_.peak);
    const double end = axis == 1 && order >= 1.3 ? std::min(2 * fission / element.length, 1.2) : 1.2;
    return doublings_for(std::min(end / fraction, 32.0));
}

std::size_t GridMonitor::index_of(const Element& element) const {
    return static_cast<std::size_t>(&element - setup_.chain.data());
}

GridMonitor::GridRevision GridMonitor::widen_or_stop(const GridOverflow& overflow, std::optional<double> z) {
    if (plan_.may_widen(overflow.axis) && overflow.growth > 0) {
        if (!plan_.grows() || state_.is_first_shot == 0) z.reset();
        std::vector<double> revision = plan_.widened(
            overflow.axis, overflow.growth, z ? std::optional(GridPlan::Progress{*z, state_.extent}) : std::nullopt);
        if (z) return revision;
        throw StartAgain{revision};  // NOLINT(bugprone-std-exception-baseclass): error handlers must not catch it.
    }
    if (overflow.size > edge_stop_fraction) sink_.stop_unless_accepted(plan_.violation(overflow));
    return std::nullopt;
}

void GridMonitor::note_extent(const Snapshot& snapshot) {
    if (setup_.points || setup_.window) return;
    const std::size_t half = grid_.points / 2;
    const auto reach = [&](auto energy_at) {
        std::size_t skipped = 0;
        for (double sum = 0; skipped < half; ++skipped) {
            sum += energy_at(skipped) + energy_at(grid_.points - 1 - skipped);
            if (sum > edge_growth_fraction / 10 * snapshot.energy) break;
        }
        return as_real(half - skipped);
    };
    const double samples = reach([&](std::size_t j) { return snapshot.total_power[j] * grid_.step(); }),
                 bins = reach([&](std::size_t bin) { return snapshot.total_mode_energy[grid_.bin_of(bin)]; });
    state_.extent = {std::max(state_.extent[0], samples * grid_.step()),
                     std::max(state_.extent[1], bins * 2 * pi / grid_.window)};
}

void GridMonitor::check_input() {
    if (!plan_.is_open()) return;
    for (const GridOverflow& overflow : fit_.overflows(std::ranges::min(planned_limits_)))
        (void)widen_or_stop(overflow, std::nullopt);
}

void GridMonitor::begin_element(const Element& element, bool is_first_shot) {
    state_ = {.is_first_shot = is_first_shot ? 1U : 0U, .element = index_of(element), .extent = state_.extent};
}

/// Inside the current element, shot 0's values so far serve as the outcome.
void GridMonitor::note_outcome(const Element& element, double energy, double phase) {
    if (state_.is_first_shot == 0) return;
    Background::Outcome& outcome = outcomes_[index_of(element)];
    outcome.energy = energy;
    outcome.mixing = std::abs(phase) * std::sqrt(state_.duration);
    if (element.medium && element.medium->saturates() && state_.energy_at_entrance > 0)
        outcome.saturated_gain = energy / state_.energy_at_entrance;
}

Background::Level GridMonitor::background_at(const Element& element, double fraction) {
    return background_.at(index_of(element), fraction, outcomes_, band_edge_);
}

GridMonitor::GridRevision GridMonitor::check_entrance(const Element& element, const Snapshot& snapshot) {
    state_.energy_at_entrance = snapshot.energy;
    state_.duration = snapshot.peak_power > 0 ? snapshot.energy / snapshot.peak_power : 0;
    state_.peak = snapshot.peak_intensity;
    note_extent(snapshot);
    soliton_orders_[state_.element] = soliton_order(element, snapshot, grid_);
    if (is_periodic()) return std::nullopt;
    const bool has_stepped = std::any_of(setup_.chain.data(), &element, std::mem_fn(&Element::takes_steps));
    const Numbers field = in_axes_of(element, snapshot.field);
    for (const double fraction : extremes_of(element)) {
        const Transfer transfer = transfer_of(element, fraction, grid_);
        if (element.takes_steps && transfer.rows.empty()) continue;
        const WrapAround wrap_around(field, grid_, transfer);
        if (wrap_around.size(0) <= limit(0) && wrap_around.jumps == 0) continue;
        outcomes_[index_of(element)] = {};
        const double energy = wrap_around.passed * snapshot.energy,
                     background = background_at(element, fraction).all / energy;
        outcomes_[index_of(element)].tails = wrap_around.tails();
        std::optional<GridOverflow> overflow = overflow_from(wrap_around, field, grid_, transfer, background, limit(0));
        if (!overflow) continue;
        overflow->cause.insert(0, element.label + ": ");
        // Before the first step, a restart costs nothing extra and samples the input on the new grid.
        if (GridRevision new_grid = widen_or_stop(*overflow, has_stepped ? std::optional(element.start) : std::nullopt))
            return new_grid;
    }
    return std::nullopt;
}

void GridMonitor::check_row(const Element& element, const StepperState& stepper, const Snapshot& snapshot) {
    note_outcome(element, snapshot.energy, stepper.phase);
    note_extent(snapshot);
    if (element.takes_steps || !(snapshot.energy > 0)) return;
    Edges found{};
    for (std::size_t j = 0; j < grid_.points; ++j) {
        found[0] += is_at_edge(j, grid_.points) ? snapshot.total_power[j] * grid_.step() / snapshot.energy : 0;
        found[1] += band_edge_[j] ? snapshot.total_mode_energy[j] / snapshot.energy : 0;
    }
    (void)check_edges(element, stepper.z, found, snapshot.energy, false);
}

void GridMonitor::set_limits(StepControl& control) const {
    control.time_limit = is_periodic() ? 2 : limit(0) + state_.allowed[0];
    control.band_limit = limit(1) + state_.allowed[1];
    // Step errors scatter a little energy into the far wings. A planned grid would grow to hold it, and in soliton
    // fission it can pass the limit at the edge. Once the grid itself is too coarse for that fission, shorter steps
    // gain nothing. Several shots keep one value, so that their results do not depend on the batches.
    const bool needs_clean_wings = !setup_.points || !setup_.window || (setup_.shots == 1 && may_note_fission(1));
    control.quadrature_slack = needs_clean_wings ? 10 : 50;
}

GridMonitor::GridRevision GridMonitor::check_steps(const Element& element, const StepperState& stepper,
                                                   const Snapshot& snapshot) {
    note_extent(snapshot);
    note_outcome(element, snapshot.energy, stepper.phase);
    return check_edges(element, stepper.z, {stepper.time_edge, stepper.band_edge}, snapshot.energy, true);
}

GridMonitor::GridRevision GridMonitor::check_edges(const Element& element, double fraction, Edges found, double energy,
                                                   bool can_continue) {
    if (is_periodic()) found[0] = 0;
    // A device without float64 pauses at the nearest float32.
    const auto is_over = [&](std::size_t axis) {
        return found.at(axis) > 0.999 * (limit(axis) + state_.allowed.at(axis));
    };
    if (!is_over(0) && !is_over(1)) return std::nullopt;
    const Background::Level level = background_at(element, fraction);
    const Edges floor{level.at_time_edge / energy, level.at_band_edge / energy};
    // Energy cut off in one domain spreads over all of the other, so fix the worse one first.
    const std::size_t worse = found[0] - floor[0] > found[1] - floor[1] ? 0 : 1;
    for (const std::size_t axis : {worse, 1 - worse}) {
        if (!is_over(axis)) continue;
        const double excess = found.at(axis) - floor.at(axis);
        state_.allowed.at(axis) = floor.at(axis);
        if (may_note_fission(axis) && excess > 0.99 * soliton_edge_fraction) {
            state_.has_noted_fission = 1;
            sink_.note(
                fmt::format("{}: the spectrum touches the edge of the grid, and soliton fission magnifies that. "
                            "The field and the fine structure of the spectrum may be off by 2 to 20 %; "
                            "compare with `grid.points` = {}",
                            element.label_at(element.z(fraction)), 2 * grid_.points));
        }
        if (excess <= 0.99 * limit(axis)) {
            state_.allowed.at(axis) += found.at(axis) / 50;
            continue;
        }
        GridOverflow overflow{
            axis == 0 ? Axis::time : Axis::frequency, std::max(excess, 1.01 * limit(axis)) * strictness(axis),
            fmt::format("{}: {:.2g} of the energy reaches the edge of the {}", element.label_at(element.z(fraction)),
                        excess, axis == 0 ? "window" : "spectrum")};
        // The grid suggested to the user must suffice to the element's end.
        if (!plan_.may_widen(overflow.axis)) overflow.growth = growth_needed(element, fraction, axis);
        if (GridRevision new_grid =
                widen_or_stop(overflow, can_continue ? std::optional(element.z(fraction)) : std::nullopt))
            return new_grid;
        state_.allowed.at(axis) += 2 * excess;
    }
    return std::nullopt;
}

std::vector<double> GridMonitor::noise_gain(const Element& element, double fraction) {
    return background_.noise_gain(index_of(element), fraction, outcomes_);
}

}  // namespace orrery::pulse
