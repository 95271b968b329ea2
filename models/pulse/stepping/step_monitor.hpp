#pragma once

#include "models/pulse/stepping/segments.hpp"
#include "models/pulse/stepping/step_bounds.hpp"

namespace orrery::pulse {

/// In float32 the error estimate drowns in rounding below this.
constexpr double least_single_tolerance = 1e-7;

/// Gives steps their rules, and stops a run whose steps or precision do not do.
class StepMonitor {
public:
    StepMonitor(const Setup& setup, const Space& space, Precision precision, Sink& sink);

    /// Before the first batch of shots, and before each other.
    void start_batch() { state_ = {}; }

    /// Takes note of the light of shot 0 at a row, or at the entrance after a cut, and checks what is conserved.
    void see_row(const Element* element, std::size_t row, const StepperState& stepper, const Snapshot& light);
    void see_entrance(const Element& element, const Snapshot& light);

    /// What is conserved changes by the noise that a wider grid adds.
    void leave_grid(const Element& element, const Snapshot& light) { state_.on_last_grid = conserved(element, light); }
    [[nodiscard]] bool has_left_grid() const { return state_.on_last_grid > 0; }
    void enter_grid(const Element& element, const Snapshot& light) {
        state_.conserved += conserved(element, light) - std::exchange(state_.on_last_grid, 0);
    }

    /// Without the limits at the edges. `row` counts in the element.
    [[nodiscard]] StepControl rule_for(const Equation& equation, const Segment& segment, std::size_t row,
                                       bool is_periodic);

    /// After any steps.
    void check(const Element& element, const StepControl& rule, std::span<const StepperState> steppers);
    void check_exit(const Element& element, std::span<const StepperState> steppers);

    /// Throws for steps that have failed, or for light that is not finite.
    [[noreturn]] void fail(const Element& element, const StepperState& stepper);

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint);

private:
    [[nodiscard]] double conserved(const Element& element, const Snapshot& light) const;
    void check_fixed_step(const Element& element, const StepBounds& bounds, double step);
    void stop_for_step(const Element& element, const std::string& cause, double factor, double size);
    void stop_for_precision(const Element& element, double z, const std::string& cause, double size);

    struct State {
        double earlier_error = 0;  ///< Estimated, of the elements that the batch has left.
        double largest_error = 0;  ///< Of one of those, and which.
        std::size_t worst_element = 0;
        double conserved = 0, energy = 0;  ///< At the entrance.
        double on_last_grid = 0;
    };

    const Setup& setup_;
    const Space& space_;
    Precision precision_;
    Sink& sink_;
    State state_;
    std::vector<StepBounds::Light> rows_;  ///< Which later shots go by too, so that batches change no bit.
};

/// Of `rk4ip`, between two rows without a wall, in metres.
double equal_step(const Element& element);

}  // namespace orrery::pulse
