#pragma once

#include "models/pulse/grid/background.hpp"
#include "models/pulse/grid/planner.hpp"
#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

/// Monitors the edges of the time window and of the spectrum. When energy reaches one, it widens the grid or stops
/// the run.
class GridMonitor {
public:
    GridMonitor(const Setup& setup, const GridPlan& plan, const Input& input, Precision precision, Sink& sink);

    /// The new grid with which the run must continue, if any. A change that needs a restart throws StartAgain.
    using GridRevision = std::optional<std::vector<double>>;

    /// Whether the input fills the window by design.
    [[nodiscard]] bool is_periodic() const { return fit_.steady > 0.5; }
    [[nodiscard]] bool has_jumps() const { return fit_.rough > 0; }
    [[nodiscard]] const std::vector<bool>& band_edge() const { return band_edge_; }

    /// Checks the input on a planned grid. A fixed grid is checked before the run.
    void check_input();

    /// Call for each batch of shots. Only the first shot can widen the grid without a restart.
    void begin_element(const Element& element, bool is_first_shot);

    /// For shot 0: check an element's linear part in advance, and its result at each row.
    [[nodiscard]] GridRevision check_entrance(const Element& element, const Snapshot& snapshot);
    void check_row(const Element& element, const StepperState& stepper, const Snapshot& snapshot);

    void set_limits(StepControl& control) const;

    /// Checks a shot that has paused at one of the limits.
    [[nodiscard]] GridRevision check_steps(const Element& element, const StepperState& stepper,
                                           const Snapshot& snapshot);

    [[nodiscard]] std::vector<double> noise_gain(const Element& element, double fraction);

    /// Allowances made on the old grid do not carry over to a new one.
    void forget_allowances() { state_.allowed = {}; }

    void visit(Archive& state) { state(state_, soliton_orders_, outcomes_); }

private:
    using Edges = std::array<double, 2>;  ///< Fractions of the energy, by `Axis`.

    [[nodiscard]] std::size_t index_of(const Element& element) const;
    [[nodiscard]] Background::Level background_at(const Element& element, double fraction);
    [[nodiscard]] GridRevision check_edges(const Element& element, double fraction, Edges found, double energy,
                                           bool can_continue);

    void note_extent(const Snapshot& snapshot);
    void note_outcome(const Element& element, double energy, double phase);

    /// Widens the grid or stops the run. `z` is where the run may continue from.
    [[nodiscard]] GridRevision widen_or_stop(const GridOverflow& overflow, std::optional<double> z);

    const Setup& setup_;
    const GridPlan& plan_;
    const TimeGrid& grid_;
    Sink& sink_;
    InputCheck fit_;
    Background background_;
    std::vector<bool> band_edge_;
    Edges planned_limits_;

    struct State {
        Edges allowed{};  ///< Added to the limits in this element: the background, and any accepted excess.
        double energy_at_entrance = 0, duration = 0;  ///< `duration` is energy / peak power.
        double peak = 0;                              ///< `Snapshot::peak_intensity` at the entrance.
        std::uint64_t is_first_shot = 1, element = 0, has_noted_fission = 0;
        Edges extent{};  ///< As in `GridPlan::Progress`, over all rows.
    };
    [[nodiscard]] double limit(std::size_t axis) const;

    /// The factor by which this element lowers the limit at the edge of the spectrum.
    [[nodiscard]] double strictness(std::size_t axis) const;
    [[nodiscard]] bool may_note_fission(std::size_t axis) const;
    [[nodiscard]] double growth_needed(const Element& element, double fraction, std::size_t axis) const;

    State state_;
    std::vector<Background::Outcome> outcomes_;
    std::vector<double> soliton_orders_;  ///< For shot 0 at each entrance; 0 where solitons have no time to evolve.
};

}  // namespace orrery::pulse
