#pragma once

#include "models/pulse/grid/input_check.hpp"

namespace orrery::pulse {

/// Energy that inherently fills the window or the spectrum: noise, continuous waves, the tails of discontinuities, and
/// rounding. It is tracked through the chain's loss and gain. Only energy above this floor counts at the grid's edges.
class Background {
public:
    Background(const Setup& setup, const Space& space, const InputCheck& input, Precision precision);

    /// What the run measured in an element that shot 0 has finished.
    struct Outcome {
        double energy = 0;
        double saturated_gain = 1;
        double tails = 0;   ///< As `WrapAround::tails`.
        double mixing = 0;  ///< The B integral times the square root of the pulse duration.
    };

    /// In J.
    struct Level {
        double all = 0, at_time_edge = 0, at_band_edge = 0;
    };

    /// The level at `fraction` of element `index`, given the outcomes of the elements up to it.
    [[nodiscard]] Level at(std::size_t index, double fraction, std::span<const Outcome> outcomes,
                           const std::vector<bool>& band_edge);

    /// The factor by which each mode's noise has grown up to there.
    [[nodiscard]] std::vector<double> noise_gain(std::size_t index, double fraction, std::span<const Outcome> outcomes);

private:
    struct State {
        std::size_t index = 0;
        std::vector<double> noise_gain;
        double steady = 0, rough = 0, mixing = 0;
    };

    void pass(State& state, double fraction, const Outcome& outcome) const;
    [[nodiscard]] State state_at(std::size_t index, double fraction, std::span<const Outcome> outcomes);

    const Setup& setup_;
    const Space& space_;
    double rounding_;
    State input_, entrance_;  ///< `entrance_` caches the element that was last asked for.
};

}  // namespace orrery::pulse
