#pragma once

#include "models/pulse/grid/input_fit.hpp"

namespace orrery::pulse {

/// The light that fills the window or the spectrum by its nature: noise, continuous light, the tails of jumps, and
/// rounding. It follows the chain's losses and gains, and is the floor above which the edges are watched.
class Background {
public:
    Background(const Setup& setup, const Space& space, const InputFit& input, Precision precision);

    /// What only the run can tell of an element that shot 0 has left.
    struct Outcome {
        double energy = 0;
        double saturated_gain = 1;
        double tails = 0;   ///< As in `Spill`.
        double mixing = 0;  ///< The B integral times the root of the light's duration.
    };

    /// In J.
    struct Level {
        double all = 0, at_time_edge = 0, at_band_edge = 0;
    };

    /// `share` of the way through an element, with the outcomes of all up to that.
    [[nodiscard]] Level at(std::size_t index, double share, std::span<const Outcome> outcomes,
                           const std::vector<bool>& band_edge);

    /// The factor by which the noise of each mode has grown up to there.
    [[nodiscard]] std::vector<double> noise_gain(std::size_t index, double share, std::span<const Outcome> outcomes);

private:
    struct State {
        std::size_t index = 0;
        std::vector<double> noise_gain;
        double steady = 0, rough = 0, mixing = 0;
    };

    void pass(State& state, double share, const Outcome& outcome) const;
    [[nodiscard]] State state_at(std::size_t index, double share, std::span<const Outcome> outcomes);

    const Setup& setup_;
    const Space& space_;
    double rounding_;
    State input_, entrance_;  ///< The second of the element that was last asked for.
};

}  // namespace orrery::pulse
