#pragma once

#include "models/pulse/grid/noise_floor.hpp"
#include "models/pulse/validity/coverage.hpp"
#include "models/pulse/validity/pattern.hpp"

namespace orrery::pulse {

/// Stops light that leaves the range of the model: of a material, a band, the plasma, or the transverse grid.
/// Nothing that it saves depends on the time grid.
class Validity {
public:
    Validity(const Setup& setup, const Space& space, Sink& sink);

    /// Before anything is cut away.
    void check_entrance(const Element& element, const Snapshot& light);

    /// After the modes that are dead under `uppe` have been cut away.
    void check_cut(const Element& element, double energy_before, const Snapshot& light);

    /// The light is in the crystal's axes.
    void check_crystal(const Element& element, const Snapshot& light);

    /// Whenever steps have been taken. Their extremes cover every step.
    void check_steppers(const Element& element, std::span<const StepperState> steppers);

    /// At each row, and at each look that is taken between rows.
    void check_row(const Element& element, double z, const Snapshot& light);
    void check_exit(const Element& element);

    /// The share of the element and the B integral, past either of which the light must be looked at again. Up to
    /// there no fault can come and go: light gets to a wall only along its rays, and to other modes only by N.
    struct Look {
        double z = 2, phase = HUGE_VAL;
    };
    [[nodiscard]] Look next_look() const { return state_.look; }

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint);

private:
    /// Of the element that the light is in, but for the first.
    struct State {
        std::array<std::uint32_t, 2> is_periodic{};               ///< Along x and y: the beam fills the box on purpose.
        double energy = 0, at_rim = 0, intensity = 0, power = 0;  ///< At the entrance.
        double brightest = 0;                                     ///< The highest intensity.
        double phase = 0, last_sound_z = 0;
        Look look;
        std::uint32_t has_met_wall = 0, has_warned = 0;
    };

    /// Returns whether there was one, which the project then accepts.
    bool stop_for(const Finding& finding);

    [[nodiscard]] Spectrum spectrum_of(const Snapshot& light) const;
    [[nodiscard]] std::optional<Beam> beam_of(const Snapshot& light) const;
    [[nodiscard]] Pattern pattern_of(const Element& element, const Snapshot& light) const;

    void enter_beam(const Element& element, const Snapshot& light, const Beam& beam);
    void check_beam(const Element& element, double z, const Snapshot& light, const Beam& beam);
    void check_sheet(const Element& element, const Snapshot& light, const Beam& beam);
    [[nodiscard]] Finding collapse(const Element& element, double z, const Beam& beam) const;
    [[nodiscard]] Finding absent_plasma(const Element& element, double z, const Snapshot& light) const;
    void warn_of_power(const Element& element, double z, const Snapshot& light);

    const Setup& setup_;
    const Space& space_;
    Sink& sink_;
    NoiseFloor noise_;
    State state_;
};

}  // namespace orrery::pulse
