#pragma once

#include "models/pulse/results/snapshot.hpp"
#include "models/pulse/validity/coverage.hpp"
#include "models/pulse/validity/pattern.hpp"

namespace orrery::pulse {

/// Stops a run that leaves the model's range of validity: that of a material, a band, the plasma model or the
/// transverse grid. Its saved state does not depend on the time grid.
class Validity {
public:
    Validity(const Setup& setup, const Space& space, Sink& sink);

    /// Call before any modes are cut.
    void check_entrance(const Element& element, const Snapshot& snapshot);

    /// Call after the modes that are evanescent under `uppe` have been cut.
    void check_cut(const Element& element, double energy_before, const Snapshot& snapshot);

    /// The field must be in the crystal's axes.
    void check_crystal(const Element& element, const Snapshot& snapshot);

    /// Call after each run of steps. The steppers' extremes cover every step.
    void check_steppers(const Element& element, std::span<const StepperState> steppers);

    /// Call at each row, and at each check between rows.
    void check_row(const Element& element, double z, const Snapshot& snapshot);
    void check_exit(const Element& element);

    /// The fraction of the element and the B integral past which the field must be checked again. No fault can appear
    /// and vanish before then: energy reaches the boundary only along rays, and other modes only through the
    /// nonlinearity.
    struct NextCheck {
        double z = 2, phase = HUGE_VAL;
    };
    [[nodiscard]] NextCheck next_check() const { return state_.due; }

    void visit(Archive& state) { state(state_); }

private:
    /// All but `is_periodic` describe the current element.
    struct State {
        std::array<std::uint32_t, 2> is_periodic{};  ///< Along x and y: the beam fills the grid by design.
        double energy = 0, at_high_kappa = 0, intensity = 0, power = 0;  ///< At the entrance.
        double max_intensity = 0;                                        ///< The highest intensity.
        double phase = 0, last_valid_z = 0;
        NextCheck due;
        std::uint32_t has_reached_boundary = 0, has_warned = 0;
    };

    /// Throws unless the project accepts the finding. Returns whether there was one.
    bool stop_for(const Finding& finding);

    [[nodiscard]] Spectrum spectrum_of(const Snapshot& snapshot) const;
    [[nodiscard]] std::optional<Beam> beam_of(const Snapshot& snapshot) const;
    [[nodiscard]] Pattern pattern_of(const Element& element, const Snapshot& snapshot) const;

    void enter_beam(const Element& element, const Snapshot& snapshot, const Beam& beam);
    void check_beam(const Element& element, double z, const Snapshot& snapshot, const Beam& beam);
    void check_thin_element(const Element& element, const Snapshot& snapshot, const Beam& beam);
    [[nodiscard]] Finding collapse(const Element& element, double z, const Beam& beam) const;
    [[nodiscard]] Finding absent_plasma(const Element& element, double z, const Snapshot& snapshot) const;
    void warn_of_power(const Element& element, double z, const Snapshot& snapshot);

    const Setup& setup_;
    const Space& space_;
    Sink& sink_;
    double noise_energy_ = 0;  ///< That of the input's quantum noise, for which the checks allow.
    State state_;
};

}  // namespace orrery::pulse
