#pragma once

#include "models/custom_kernel/engine.hpp"

/// Checks that the arrays stay finite, and that float32 is accurate enough for them.
namespace orrery::custom_kernel {

/// Compares the initial values and the first step in float32 and in float64, on a sample of the elements.
std::vector<Violation> check_first_step_in_float32(const Setup& setup);

/// Checks the arrays during a run.
class Monitor {
public:
    /// NaN and infinities in the initial values are taken as deliberate gaps or masks, and may propagate.
    struct Gaps {
        bool nan = false, infinity = false;
    };

    /// The part that a checkpoint stores.
    struct History {
        std::vector<double> largest;  ///< The largest magnitude of each array so far: the scale for its errors.
        Gaps gaps;
    };

    Monitor(const Setup& setup, Precision precision)
        : history{std::vector<double>(setup.arrays.size())}, setup_(setup), precision_(precision) {}

    void begin(const StateView& first);

    /// `step` is the number of steps already taken.
    std::vector<Violation> check(const StateView& state, std::size_t step);

    History history;

private:
    const Setup& setup_;
    Precision precision_;
};

}  // namespace orrery::custom_kernel
