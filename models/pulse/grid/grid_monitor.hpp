#pragma once

#include "models/pulse/grid/background.hpp"
#include "models/pulse/grid/planner.hpp"
#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

/// Watches the edges of the time window and of the spectrum. Where light gets there it has the grid widened, or stops
/// the run.
class GridMonitor {
public:
    GridMonitor(const Setup& setup, const GridPlan& plan, const Input& input, Precision precision, Sink& sink);

    /// The revision with which the run must go on from where it is, if there is one. The others throw StartAgain.
    using Verdict = std::optional<std::vector<double>>;

    /// Whether the light fills the window on purpose.
    [[nodiscard]] bool is_periodic() const { return fit_.steady > 0.5; }
    [[nodiscard]] bool has_jumps() const { return fit_.rough > 0; }
    [[nodiscard]] const std::vector<bool>& band_edge() const { return band_edge_; }

    /// Of a planned grid; others are examined before the run.
    void check_input();

    /// For each batch of shots. Only the first shot has the grid widened in place.
    void go_into(const Element& element, bool is_first_shot);

    /// Of shot 0: what the linear part of an element is going to do, and what it has done.
    [[nodiscard]] Verdict check_entrance(const Element& element, const Snapshot& light);
    void check_row(const Element& element, const StepperState& stepper, const Snapshot& light);

    void set_limits(StepControl& rule) const;

    /// Of a shot that has paused.
    [[nodiscard]] Verdict check_steps(const Element& element, const StepperState& stepper, const Snapshot& light);

    [[nodiscard]] std::vector<double> noise_gain(const Element& element, double share);

    /// On a new grid, what was allowed on the old one is not.
    void forget_allowances() { state_.allowed = {}; }

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint);

private:
    using Edges = std::array<double, 2>;  ///< Shares of the energy, by `Axis`.

    [[nodiscard]] std::size_t index_of(const Element& element) const;
    [[nodiscard]] Background::Level background_at(const Element& element, double share);
    [[nodiscard]] Verdict check_edges(const Element& element, double share, Edges found, double energy,
                                      bool is_unharmed);

    void note_extent(const Snapshot& light);
    void note_outcome(const Element& element, double energy, double phase);

    /// `z` is where the run may go on from.
    [[nodiscard]] Verdict review(const Breach& breach, std::optional<double> z);

    const Setup& setup_;
    const GridPlan& plan_;
    const TimeGrid& grid_;
    Sink& sink_;
    InputFit fit_;
    Background background_;
    std::vector<bool> band_edge_;
    Edges planned_limits_;

    struct State {
        Edges allowed{};  ///< In this element, beyond the limits: the background, and what the project has accepted.
        double energy_at_entrance = 0, duration = 0;  ///< The second is that over the peak power.
        double peak = 0;                              ///< `Snapshot::peak_intensity` at the entrance.
        std::uint64_t is_first_shot = 1, element = 0, has_noted_fission = 0;
        Edges extent{};  ///< As in `GridPlan::Progress`, over all rows.
    };
    [[nodiscard]] double limit(std::size_t axis) const;

    /// By which the limit at the edge of the spectrum is lower in this element.
    [[nodiscard]] double strictness(std::size_t axis) const;
    [[nodiscard]] bool may_note_fission(std::size_t axis) const;
    [[nodiscard]] double growth_needed(const Element& element, double share, std::size_t axis) const;

    State state_;
    std::vector<Background::Outcome> outcomes_;
    std::vector<double> soliton_orders_;  ///< Of shot 0 at each entrance; 0 where solitons do not get far.
};

}  // namespace orrery::pulse
