#include "models/pulse/validity/validity.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/pulse/validity/band_checks.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

/// In radians of the B integral. A spectrum cannot broaden and narrow again within this.
constexpr double phase_between_checks = 1;

/// Self-focusing is detected beyond this fraction of the largest κ. Further out, aliasing on a radial grid hides it.
constexpr double self_focusing_kappa = 0.7;

/// Evaluates a function of `progress()` at a position along the chain.
double value_at(const Real& profile, const Element& element, double z) {
    if (const auto constant = profile.constant()) return *constant;
    return Profiles(profile)(0, std::clamp((z - element.start) / element.length, 0.0, 1.0));
}

/// Infinite where the beam cannot self-focus.
double critical_power(const Element& element, double z) {
    if (element.medium->is_guided) return HUGE_VAL;
    const double n2 = value_at(element.medium->n2, element, z);
    return n2 > 0 ? 0.148 * squared(wavelength_of(element.omega)) / (element.medium->index(element.omega) * n2)
                  : HUGE_VAL;
}

/// Rounds up to a float, so that a device without float64 agrees with the host on whether it has been passed.
double as_float_above(double value) {
    return std::nextafter(static_cast<float>(value), HUGE_VALF);
}

}  // namespace

Validity::Validity(const Setup& setup, const Space& space, Sink& sink) : setup_(setup), space_(space), sink_(sink) {
    if (!setup.has_noise) return;
    for (const double omega : omegas_of(space.grid)) noise_energy_ += hbar * std::max(omega, 0.0);
    noise_energy_ *= as_real(space.components * space.plane.points());
}

bool Validity::stop_for(const Finding& finding) {
    if (finding) sink_.stop_unless_accepted(*finding);
    return finding.has_value();
}

Spectrum Validity::spectrum_of(const Snapshot& snapshot) const {
    Spectrum spectrum{space_.grid, snapshot.total_mode_energy};
    if (snapshot.energy < 4 * noise_energy_) std::ranges::fill(spectrum.energies, 0);
    if (!setup_.has_noise) return spectrum;
    for (std::size_t mode = 0; mode < space_.grid.points; ++mode)
        spectrum.energies[mode] -=
            2 * hbar * space_.grid.omega(mode) * as_real(space_.components * space_.plane.points());
    return spectrum;
}

std::optional<Beam> Validity::beam_of(const Snapshot& snapshot) const {
    const Plane& plane = space_.plane;
    if (!plane.exists() || !(snapshot.energy > 4 * noise_energy_)) return std::nullopt;
    // With an absorber, fractions refer to the incoming energy, not to what is left.
    const double unit = 1 / std::max(snapshot.energy, plane.absorber > 0 ? state_.energy : 0),
                 floor = 2 * noise_energy_ / as_real(plane.points());
    std::vector<double> in_points(plane.points()), in_modes(plane.points());
    for (std::size_t k = 0; k < plane.points(); ++k) {
        in_points[k] = (snapshot.fluence[k] * plane.weight[k] - floor) * unit;
        in_modes[k] = (snapshot.kappa_energy[k] - floor) * unit;
    }
    return Beam(plane, in_points, in_modes);
}

Pattern Validity::pattern_of(const Element& element, const Snapshot& snapshot) const {
    std::vector<double> illumination(space_.plane.points());
    std::ranges::transform(snapshot.fluence, space_.plane.weight, illumination.begin(), std::multiplies());
    return {space_.plane, element.thin, wavelength_of(spectrum_of(snapshot).centre()), illumination};
}

void Validity::check_entrance(const Element& element, const Snapshot& snapshot) {
    state_ = {.is_periodic = state_.is_periodic,
              .energy = element.medium ? snapshot.energy : 0,
              .intensity = snapshot.peak_intensity,
              .power = snapshot.peak_power};
    if (const std::optional<Beam> beam = beam_of(snapshot)) enter_beam(element, snapshot, *beam);
    const Coverage coverage(setup_, element);
    const Spectrum spectrum = spectrum_of(snapshot);
    const std::string where = element.label_at(element.start);
    if (!element.medium) {
        stop_for(coverage.outside(spectrum, false, where));
        return;
    }
    stop_for(coverage.uncertain(spectrum, where));
    if (element.medium->band) stop_for(cut_by_band(setup_, element, spectrum, where));
    check_row(element, element.start, snapshot);
}

void Validity::enter_beam(const Element& element, const Snapshot& snapshot, const Beam& beam) {
    const Plane& plane = space_.plane;
    state_.at_high_kappa = beam.at_high_kappa(self_focusing_kappa);
    for (std::size_t axis = 0; axis < 2 && plane.geometry == Geometry::cartesian; ++axis) {
        const auto is_periodic_along = [&](const Source& source) {
            return Pattern(plane, source).is_periodic_along(axis);
        };
        const bool is_lit = beam.positions[axis].at_edge() > beam_edge_limit;
        if (&element == setup_.chain.data())
            state_.is_periodic[axis] = is_lit && std::ranges::any_of(setup_.sources, is_periodic_along) ? 1 : 0;
        if (!is_lit) state_.is_periodic[axis] = 0;
    }
    if (element.medium || !element.thin.varies_in_plane()) return;

    const Pattern pattern = pattern_of(element, snapshot);
    std::array<double, 2> tilt{};
    for (std::size_t axis = 0; axis < 2 && plane.geometry == Geometry::cartesian; ++axis) {
        if (state_.is_periodic[axis] != 0 && !pattern.is_periodic_along(axis)) state_.is_periodic[axis] = 0;
        for (std::size_t mode = 0; mode < plane.points(); ++mode)
            tilt[axis] +=
                plane.kappa_along(as_real(axis) * pi / 2, mode) * snapshot.kappa_energy[mode] / snapshot.energy;
    }
    const std::string where = element.label_at(element.start);
    stop_for(pattern.aliased(tilt, where));
    if (element.thin.transmission.varies_in_plane) stop_for(pattern.displaced_edges(where));
}

void Validity::check_cut(const Element& element, double energy_before, const Snapshot& snapshot) {
    // Most of what is cut is evanescent, and would be lost anyway. Noise fills all modes, so its loss means nothing.
    constexpr double most = 0.01;
    const double fraction = (energy_before - snapshot.energy - 2 * noise_energy_) / energy_before;
    if (!(fraction > most)) return;
    stop_for(Violation{Check::range,
                       "setup.transverse.coupling",
                       fmt::format("{}: the `uppe` cut at κ = 0.95 k removed {:.2g} % of the energy",
                                   element.label_at(element.start), 100 * fraction),
                       "Widen the beam, or soften its edges.",
                       {},
                       fraction});
}

void Validity::check_crystal(const Element& element, const Snapshot& snapshot) {
    // The rounding residue of float32 in an empty polarisation. Even a weak seed is far above it.
    constexpr double rounding = 1e-14;
    const auto lacks = [&](std::size_t component) {
        const auto own = std::span(snapshot.mode_energy).subspan(component * space_.grid.points, space_.grid.points);
        return std::reduce(own.begin(), own.end()) < rounding * snapshot.energy;
    };
    using enum Crystal::Interaction;
    const Crystal::Interaction interaction = element.medium->crystal->interaction;
    const bool lacks_x = interaction != ooe && lacks(0), lacks_y = interaction != eee && lacks(1);
    if (lacks_x || lacks_y)
        sink_.warn(
            fmt::format("{}: none of the light is polarised along the crystal's {}, which is needed for this "
                        "`interaction`. Turn the element's `angle`, or the pulse's `polarisation`",
                        element.label_at(element.start), lacks_x ? "x (extraordinary)" : "y (ordinary)"));
}

void Validity::check_steppers(const Element& element, std::span<const StepperState> steppers) {
    constexpr double max_ionised = 0.1, max_of_critical = 0.1;
    const Medium& medium = *element.medium;
    state_.phase = steppers[0].phase;
    if (!medium.ionisation && !medium.negligible_ionisation && !space_.plane.exists()) return;
    // The rate of the B integral is n₂ ω/c times the intensity.
    if (const double n2 = Profiles(medium.n2).largest(0); n2 > 0)
        state_.max_intensity =
            std::max(state_.max_intensity, steppers[0].fastest * light_speed / (n2 * element.omega * element.length));
    if (!medium.ionisation) return;
    const StepperState& worst = *std::ranges::max_element(steppers, {}, &StepperState::ionised);
    const std::string key = element.place.key + ".ionisation",
                      where = fmt::format("{}, by z = {}", element.label, format_quantity(element.z(worst.z), "m"));
    if (worst.ionised > max_ionised)
        stop_for(
            Violation{Check::range,
                      key,
                      fmt::format("{}: {:.3g} % of the neutrals are ionised, and the model has no second ionisation",
                                  where, 100 * worst.ionised),
                      "Lower the intensity, or use a medium that is harder to ionise.",
                      {},
                      worst.ionised});
    const double critical = critical_density(element.omega),
                 fraction = worst.ionised * Profiles(medium.ionisation->neutrals).most(0) / critical;
    if (fraction > max_of_critical)
        stop_for(Violation{Check::range,
                           key,
                           fmt::format("{}: the electron density is {:.2g} of the critical one, {:.3g} /m³, and such a "
                                       "plasma is not a small perturbation",
                                       where, fraction, critical),
                           "Lower the intensity or the density.",
                           {},
                           fraction});
}

void Validity::check_row(const Element& element, double z, const Snapshot& snapshot) {
    const Coverage coverage(setup_, element);
    const bool has_gaps = coverage.has_gaps(space_.grid), has_band = element.medium && element.medium->band;
    if (has_gaps) stop_for(coverage.outside(spectrum_of(snapshot), true, element.label_at(z)));
    const std::optional<Beam> beam = beam_of(snapshot);
    if (!element.medium) {
        if (beam && element.thin.varies_in_plane()) check_thin_element(element, snapshot, *beam);
        return;
    }
    const Medium& medium = *element.medium;
    if (has_band && medium.is_nonlinear() && z > element.start)
        stop_for(at_band_edge(setup_, element, spectrum_of(snapshot), snapshot.energy / snapshot.peak_power,
                              element.label_at(z)));
    if (medium.ionisation || medium.negligible_ionisation || beam)
        state_.max_intensity =
            std::max(state_.max_intensity, snapshot.peak_intensity / value_at(medium.area, element, z));
    stop_for(absent_plasma(element, z, snapshot));

    state_.due = {};
    if (setup_.shots == 1 && (beam || has_gaps || has_band))
        state_.due.phase = as_float_above(std::abs(state_.phase) + phase_between_checks);
    if (beam) check_beam(element, z, snapshot, *beam);
    warn_of_power(element, z, snapshot);
    state_.last_valid_z = z - element.start;
}

void Validity::check_thin_element(const Element& element, const Snapshot& snapshot, const Beam& beam) {
    if (const Finding found = unresolved(beam, element.label_at(element.start)))
        stop_for(too_coarse(space_.plane, found->cause, pattern_of(element, snapshot).refinement(), found->size));
}

void Validity::check_beam(const Element& element, double z, const Snapshot& snapshot, const Beam& beam) {
    // Limits the number of checks in an element, however fast the longest wavelengths diffract.
    constexpr double max_checks = 256;
    const Medium& medium = *element.medium;
    const Plane& plane = space_.plane;
    const std::string where = element.label_at(z);
    const Spectrum spectrum = spectrum_of(snapshot);
    const auto wave_number = [&](double omega) { return omega * medium.index(omega) / light_speed; };
    const bool walks = medium.crystal && plane.geometry == Geometry::cartesian;
    const BeamPath path{{wave_number(spectrum.quantile(0.01)),
                         walks ? std::abs(medium.crystal->walk_off(element.omega)) : 0, plane.is_uppe},
                        z - element.start,
                        setup_.chain.back().z(1) - z,
                        {state_.is_periodic[0] != 0, state_.is_periodic[1] != 0}};

    if (!stop_for(collapse(element, z, beam))) stop_for(unresolved(beam, where));
    stop_for(not_paraxial(beam, wave_number(spectrum.centre()), where));
    if (medium.crystal && plane.geometry == Geometry::radial)
        stop_for(walks_off(beam, element, path.behind / element.length, where));
    if (stop_for(reaches_boundary(beam, path, where))) state_.has_reached_boundary = 1;
    if (state_.has_reached_boundary == 0)
        state_.due.z = as_float_above(std::min(
            path.behind / element.length + std::max(safe_distance(beam, path) / element.length, 1 / max_checks), 2.0));
}

Finding Validity::collapse(const Element& element, double z, const Beam& beam) const {
    if (!element.medium->is_nonlinear()) return std::nullopt;
    const Plane& plane = space_.plane;
    const double fraction = beam.at_high_kappa(self_focusing_kappa), critical = critical_power(element, z),
                 rise = state_.max_intensity / state_.intensity;
    // At these limits a pulse's peak intensity is off by about 1 %. They are small because a focus has a slowly
    // decaying tail, and only one time slice of the pulse focuses.
    const bool is_radial = plane.geometry == Geometry::radial;
    const double max_growth = rise > 3 ? (is_radial ? 3e-6 : 5e-5) : (is_radial ? 1e-4 : 3e-4);
    const bool runs_away = state_.power > critical && !element.medium->ionisation && rise > 10;
    // The tail of an aperture can hide a core with the critical power that is only two points wide.
    const bool is_spike =
        runs_away && state_.max_intensity * 3 * plane.spacing(0) * plane.spacing(plane.axes() - 1) > critical;
    if (fraction <= 1.5 * state_.at_high_kappa + max_growth && !is_spike) return std::nullopt;
    const std::string seen =
        fmt::format("{:.2g} of its energy is beyond {} of the largest κ", fraction, self_focusing_kappa);
    if (!runs_away || state_.last_valid_z == 0)
        return too_coarse(
            space_.plane,
            fmt::format("{}: the beam {} the transverse grid, as {}", element.label_at(z),
                        state_.power > critical ? "self-focuses, perhaps towards a collapse, and outgrows" : "outgrows",
                        seen),
            {2, 2}, fraction);
    const std::string key = element.place.key + ".length";
    const double length = rounded_down(state_.last_valid_z);
    return Violation{
        Check::resolution,
        key,
        fmt::format(
            "{}: the beam collapses, at {:.3g} times the critical power. Its intensity has risen {:.0f}-fold, and {}",
            element.label_at(z), state_.power / critical, rise, seen),
        fmt::format("Shorten the element to {}, lower the power, or add `ionisation`, which arrests a collapse. More "
                    "`transverse.points` follow it a little further.",
                    format_quantity(length, "m")),
        {number_edit(key, length)},
        fraction};
}

Finding Validity::absent_plasma(const Element& element, double z, const Snapshot& snapshot) const {
    constexpr double most = 0.01;
    const auto& plasma = element.medium->negligible_ionisation;
    if (!plasma || !(snapshot.peak_power > 0)) return std::nullopt;
    const double effect =
        plasma->effect(state_.max_intensity, snapshot.energy / snapshot.peak_power, element.length, element.omega);
    if (effect <= most) return std::nullopt;
    const std::string key = element.place.key + ".ionisation";
    return Violation{
        Check::range,
        key,
        fmt::format("{}: the light has reached {:.2g} W/cm² and ionises the gas, but the run omits the plasma",
                    element.label_at(z), state_.max_intensity / 1e4),
        R"(Set ionisation = { model = "ppt" }, or "none" to leave the plasma out.)",
        {{key, R"({ model = "ppt" })"}},
        effect};
}

void Validity::warn_of_power(const Element& element, double z, const Snapshot& snapshot) {
    if (space_.plane.exists() || state_.has_warned != 0) return;
    const Medium& medium = *element.medium;
    const double critical = critical_power(element, z);
    if (snapshot.peak_power <= critical) return;
    const bool is_capillary = medium.gas && medium.gas->bore;
    // Marburger's self-focusing distance. Well before it, the beam keeps the size that the project gives.
    const double rayleigh =
                     value_at(medium.area, element, z) * medium.index(element.omega) / wavelength_of(element.omega),
                 to_focus =
                     0.367 * rayleigh / std::sqrt(squared(std::sqrt(snapshot.peak_power / critical) - 0.852) - 0.0219);
    if (!is_capillary && element.z(1) - z < to_focus / 10) return;
    state_.has_warned = 1;
    sink_.warn(fmt::format(
        "{}: the peak power of {} is above the critical {}: {}", element.label_at(z),
        format_quantity(snapshot.peak_power, "W"), format_quantity(critical, "W"),
        is_capillary
            ? "it would couple to higher-order modes, which are not modelled. Lower the `pressure` or the power"
            : fmt::format("a free beam would self-focus within {}, and not keep the size that is given. Add "
                          "[setup.transverse], or lower the power",
                          format_quantity(rounded_up(to_focus), "m"))));
}

void Validity::check_exit(const Element& element) {
    if (!element.medium || !element.medium->ionisation || !element.medium->ionisation->uses_adk) return;
    if (const double keldysh = element.medium->ionisation->keldysh(state_.max_intensity); keldysh > 2)
        sink_.warn(fmt::format(
            R"({}: the Keldysh parameter is {:.2g} at the highest intensity, and above 2 the `adk` rate is far too low. Set ionisation.model = "ppt")",
            element.label, keldysh));
}

}  // namespace orrery::pulse
