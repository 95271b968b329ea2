#pragma once

#include "models/pulse/stepping/segments.hpp"
#include "models/pulse/stepping/step_bounds.hpp"

namespace orrery::pulse {

/// In float32, rounding dominates the error estimate below this tolerance.
constexpr double min_float32_tolerance = 1e-7;

/// Sets up step-size control, and stops a run whose steps or precision are inadequate.
class StepMonitor {
public:
    StepMonitor(const Setup& setup, const Space& space, Precision precision, Sink& sink);

    /// Call before each batch of shots.
    void start_batch() { state_ = {}; }

    /// Records shot 0 at a row, or at the entrance after modes were cut, and checks the conserved quantity.
    void observe_row(const Element* element, std::size_t row, const StepperState& stepper, const Snapshot& snapshot);
    void observe_entrance(const Element& element, const Snapshot& snapshot);

    /// These correct the conserved quantity for the noise that a wider grid adds.
    void leave_grid(const Element& element, const Snapshot& snapshot) {
        state_.on_last_grid = conserved(element, snapshot);
    }
    [[nodiscard]] bool has_left_grid() const { return state_.on_last_grid > 0; }
    void enter_grid(const Element& element, const Snapshot& snapshot) {
        state_.conserved += conserved(element, snapshot) - std::exchange(state_.on_last_grid, 0);
    }

    /// The limits on energy at the grid's edges are left unset. `row` counts from the element's start.
    [[nodiscard]] StepControl control_for(const Equation& equation, const Segment& segment, std::size_t row,
                                          bool is_periodic);

    /// Checks the accumulated error after each run of steps.
    void check(const Element& element, const StepControl& control, std::span<const StepperState> steppers);
    void check_exit(const Element& element, std::span<const StepperState> steppers);

    /// Throws for failed steps or a field that is not finite.
    [[noreturn]] void fail(const Element& element, const StepperState& stepper);

    void visit(Archive& state) { state(state_, rows_); }

private:
    [[nodiscard]] double conserved(const Element& element, const Snapshot& snapshot) const;
    void check_fixed_step(const Element& element, const StepBounds& bounds, double step);
    void stop_for_step(const Element& element, const std::string& cause, double factor, double size);
    void stop_for_precision(const Element& element, double z, const std::string& cause, double size);

    struct State {
        double earlier_error = 0;  ///< Estimated error of the elements that the batch has finished.
        double largest_error = 0;  ///< The largest error of one of them, and that element's index.
        std::size_t worst_element = 0;
        double conserved = 0, energy = 0;  ///< At the entrance.
        double on_last_grid = 0;
    };

    const Setup& setup_;
    const Space& space_;
    Precision precision_;
    Sink& sink_;
    State state_;
    std::vector<StepBounds::PulseSummary>
        rows_;  ///< From shot 0. Later shots use them too, so results do not depend on the batch size.
};

/// The `rk4ip` step between two rows with no breakpoint, in metres.
double equal_step(const Element& element);

}  // namespace orrery::pulse
