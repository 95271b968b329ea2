#include "models/pulse/inspector.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/units.hpp"

namespace orrery::pulse {
namespace {

constexpr double notable = 1e-4, faint = 1e-6;

/// Of a function of `progress()`, at a place along the chain.
double value_at(const Real& profile, const Optic& optic, double z) {
    return Profiles(profile)(0, std::clamp((z - optic.start) / optic.length, 0.0, 1.0));
}

/// Infinite where it has no meaning.
double critical_power(const Optic& optic, double z) {
    if (optic.passage->is_guided) return HUGE_VAL;
    const double n2 = value_at(optic.passage->n2, optic, z);
    return n2 > 0 ? 0.148 * std::pow(wavelength_of(optic.omega), 2) / (optic.passage->index(optic.omega) * n2)
                  : HUGE_VAL;
}

}  // namespace

Inspector::Inspector(const Setup& setup, const Space& space, Sink& sink)
    : setup_(setup), space_(space), sink_(sink), said_(setup.chain.size() + 1) {
    for (std::size_t mode = 0; mode < space.grid.points; ++mode)
        live_omega_sum_ += std::max(space.grid.omega(mode), 0.0);
    if (setup.has_noise) noise_energy_ = hbar * live_omega_sum_ * as_real(space.components * space.plane.points());
}

double Inspector::beyond_noise(double energy, double share, const Snapshot& light) const {
    return light.energy > 0 ? std::max(energy - 2 * share * noise_energy_, 0.0) / light.energy : 0;
}

template <class Picks>
double Inspector::share_of_modes(const Snapshot& light, Picks picks) const {
    double energy = 0, omegas = 0;
    for (std::size_t mode = 0; mode < space_.grid.points; ++mode) {
        if (!picks(mode)) continue;
        energy += light.total_mode_energy[mode];
        omegas += std::max(space_.grid.omega(mode), 0.0);
    }
    return beyond_noise(energy, omegas / live_omega_sum_, light);
}

Edges Inspector::edges(const Snapshot& light) const {
    const TimeGrid& grid = space_.grid;
    if (grid.points == 1) return {};
    const std::size_t outer = (grid.points + 10) / 20;
    double late_or_early = 0;
    for (std::size_t j = 0; j < outer; ++j)
        late_or_early += (light.total_power[j] + light.total_power[grid.points - 1 - j]) * grid.step();
    return {setup_.has_cw() ? 0 : beyond_noise(late_or_early, 2 * as_real(outer) / as_real(grid.points), light),
            share_of_modes(light, [&](std::size_t mode) {
                return grid.bin_of(mode) < outer || grid.bin_of(mode) >= grid.points - outer;
            })};
}

double Inspector::wrapping(const Optic& optic, const Snapshot& light) const {
    const TimeGrid& grid = space_.grid;
    if (optic.takes_steps || setup_.has_cw()) return 0;
    std::vector<double> bounds;
    for (std::size_t bin = 0; bin <= grid.points; ++bin)
        bounds.push_back(grid.omega(grid.bin_of(0)) + (as_real(bin) - 0.5) * 2 * pi / grid.window);
    const std::array phases{phases_through(optic, 0, bounds), phases_through(optic, space_.components - 1, bounds)};
    // A delay of half the window is half a turn from bin to bin.
    return share_of_modes(light, [&](std::size_t mode) {
        const std::size_t bin = grid.bin_of(mode);
        return std::ranges::any_of(phases,
                                   [&](const auto& phase) { return std::abs(phase[bin + 1] - phase[bin]) > pi; });
    });
}

std::size_t Inspector::said_index(Topic topic, const Optic* optic) const {
    return topic <= Topic::frequency_edge ? setup_.chain.size() : static_cast<std::size_t>(optic - setup_.chain.data());
}

void Inspector::warn(Topic topic, const Optic* optic, double z, const std::string& text) {
    std::uint32_t& said = said_[said_index(topic, optic)];
    const std::uint32_t bit = 1U << static_cast<unsigned>(topic);
    if ((std::exchange(said, said | bit) & bit) == 0)
        sink_.warn(fmt::format("{}, z = {}: {}", optic != nullptr ? optic->label : "the input", format_quantity(z, "m"),
                               text));
}

void Inspector::check_edges(const Optic* optic, double z, Edges found, Edges limit) {
    const bool is_adaptive = optic != nullptr && optic->takes_steps && optic->passage->stepper.is_adaptive;
    const char* stepper = is_adaptive ? ". Too loose a `stepper.tolerance` also puts light there" : "";
    if (found.time > limit.time)
        warn(Topic::time_edge, optic, z,
             fmt::format("energy at the edge of the time window ({:.2g} of it). Widen `grid.window`{}", found.time,
                         stepper));
    if (found.frequency > limit.frequency)
        warn(Topic::frequency_edge, optic, z,
             fmt::format("energy at the edge of the frequency window ({:.2g} of it). Raise `grid.points`{}",
                         found.frequency, stepper));
}

double Inspector::conserved(const Optic& optic, const Snapshot& light) const {
    if (!optic.takes_steps || !optic.passage->is_lossless() || space_.plane.absorber > 0 || space_.plane.is_uppe)
        return 0;
    if (optic.passage->band) return optic.passage->raman.fraction > 0 || optic.passage->rotates() ? 0 : light.energy;
    if (optic.passage->shock_time == 0) return light.energy;
    return std::abs(optic.passage->shock_time * optic.omega - 1) < 1e-9 ? light.photons : 0;
}

void Inspector::check_entrance(const Optic& optic, const Snapshot& light) {
    at_entrance_ = conserved(optic, light);
    brightest_ = 0;
    if (const double share = wrapping(optic, light); share > notable) {
        warn(Topic::wrap, &optic, optic.start,
             fmt::format(
                 "{:.2g} of the energy is delayed by over half the window, and wraps round unseen. Widen `grid.window`",
                 share));
    }
    check_row(optic, optic.start, light);
}

void Inspector::check_cut(const Optic& optic, Cut cut, double energy_before, const Snapshot& light) {
    at_entrance_ = conserved(optic, light);
    // Noise fills all modes, so its loss means nothing.
    const double share = (energy_before - light.energy - 2 * noise_energy_) / energy_before;
    if (!(share > faint)) return;
    if (cut == Cut::band) {
        warn(Topic::band, &optic, optic.start, fmt::format("the `band` removed {:.2g} of the energy. Widen it", share));
    } else {
        warn(Topic::cut, &optic, optic.start,
             fmt::format(
                 "the `uppe` cut at κ = 0.95 k removed {:.2g} of the energy. Widen the beam, or soften its edges",
                 share));
    }
}

void Inspector::check_crystal(const Optic& optic, const Snapshot& light) {
    const Crystal& crystal = *optic.passage->crystal;
    const auto in_x = light.mode_energy.begin();
    const double extraordinary = std::accumulate(in_x, in_x + std::ssize(light.total_mode_energy), 0.0) / light.energy;
    using enum Crystal::Interaction;
    const bool lacks_x = crystal.interaction != ooe && extraordinary < faint,
               lacks_y = crystal.interaction != eee && 1 - extraordinary < faint;
    if (lacks_x || lacks_y) {
        warn(Topic::undriven, &optic, optic.start,
             fmt::format("under 1e-6 of the light is polarised along the crystal's {}, which it takes to drive this "
                         "`interaction`. Turn the element's `angle`, or the pulse's `polarisation`",
                         lacks_x ? "x (extraordinary)" : "y (ordinary)"));
    }
}

void Inspector::check_plasma(const Optic& optic, double z, double share_ionised, double neutrals) {
    if (share_ionised > 0.1) {
        warn(Topic::depleted, &optic, z,
             fmt::format(
                 "{:.3g} % of the neutrals are ionised, and a second ionisation is left out. Lower the intensity",
                 100 * share_ionised));
    }
    const double critical = epsilon0 * electron_mass * squared(optic.omega / electron_charge);
    if (const double share = share_ionised * neutrals / critical; share > 0.1) {
        warn(
            Topic::overdense, &optic, z,
            fmt::format("the electron density is {:.2g} of the critical one, {:.3g} /m³, and such a plasma is no small "
                        "perturbation. Lower the intensity or the density",
                        share, critical));
    }
}

void Inspector::check_power(const Optic& optic, double z, const Snapshot& light) {
    const double critical = critical_power(optic, z);
    if (light.peak_power <= critical || (space_.plane.exists() && optic.passage->ionisation)) return;
    const char* sequel =
        "the beam would self-focus, which is left out here. Add [setup.transverse], or lower the power";
    if (optic.passage->gas && optic.passage->gas->bore)
        sequel = "it would feed higher modes, which are left out here. Lower the `pressure` or the power";
    if (space_.plane.exists())
        sequel =
            "the beam will self-focus, and nothing here stops a collapse. Keep the element shorter than that, add "
            "`ionisation`, or lower the power";
    warn(Topic::critical, &optic, z,
         fmt::format("the peak power of {} is above the critical {}: {}", format_quantity(light.peak_power, "W"),
                     format_quantity(critical, "W"), sequel));
}

void Inspector::check_row(const Optic& optic, double z, const Snapshot& light) {
    if (optic.passage) check_power(optic, z, light);
    if (space_.plane.exists()) check_beam(optic, z, light);
    if (!optic.passage || !optic.passage->ionisation) return;
    const double area = value_at(optic.passage->area, optic, z);
    if (light.peak_intensity / area > brightest_)
        std::tie(brightest_, brightest_at_) = std::pair(light.peak_intensity / area, z);
}

void Inspector::check_beam(const Optic& optic, double z, const Snapshot& light) {
    const Plane& plane = space_.plane;
    double at_wall = 0, wall_points = 0, at_rim = 0, rim_modes = 0, spread = 0, noise_spread = 0;
    for (std::size_t k = 0; k < plane.points(); ++k) {
        const double is_at_wall = plane.outwardness(k) > 0.9 ? 1 : 0,
                     is_at_rim = plane.mode_outwardness(k) > 0.9 ? 1 : 0, each = 1 / as_real(plane.points());
        at_wall += is_at_wall * light.fluence[k] * plane.weight[k];
        wall_points += is_at_wall * each;
        at_rim += is_at_rim * light.kappa_energy[k];
        rim_modes += is_at_rim * each;
        spread += plane.kappa2[k] * light.kappa_energy[k];
        noise_spread += plane.kappa2[k] * each;
    }
    const double k = optic.omega / light_speed * (optic.passage ? optic.passage->index(optic.omega) : 1),
                 angle = std::sqrt(beyond_noise(spread, noise_spread, light)) / k;
    if (const double share = beyond_noise(at_wall, wall_points, light); share > notable && plane.absorber == 0) {
        const bool is_radial = plane.geometry == Geometry::radial;
        warn(Topic::wall, &optic, z,
             fmt::format("{:.2g} of the energy is in the outer tenth of the plane, where it {}. Widen the grid, or set "
                         "`transverse.absorber` near {:.2g} /m",
                         share, is_radial ? "reflects" : "wraps round",
                         30 * angle / (plane.absorber_width * plane.width / (is_radial ? 1 : 2))));
    }
    if (const double share = beyond_noise(at_rim, rim_modes, light); share > faint) {
        warn(Topic::angles, &optic, z,
             fmt::format("{:.2g} of the energy is in the outer tenth of κ: a collapse, or a phase that the grid cannot "
                         "hold. Raise `transverse.points`",
                         share));
    }
    if (optic.passage && optic.passage->crystal && plane.geometry == Geometry::radial) {
        double moment = 0;
        for (std::size_t m = 0; m < plane.points(); ++m)
            moment += squared(plane.r[m]) * light.fluence[m] * plane.weight[m];
        const double radius = std::sqrt(2 * moment / light.energy),
                     shift = std::abs(optic.passage->crystal->walk_off(optic.omega)) * (z - optic.start);
        if (shift > radius / 10)
            warn(
                Topic::walk_off, &optic, z,
                fmt::format(
                    R"(the walk-off of {} is over a tenth of the beam's radius, {}, and a radial grid ignores it. Set transverse.geometry = "cartesian")",
                    format_quantity(shift, "m"), format_quantity(radius, "m")));
    }
    if (optic.passage && !plane.is_uppe && angle > 0.1)
        warn(Topic::paraxial, &optic, z,
             fmt::format(
                 R"(the r.m.s. κ/k is {:.2g}, too much for a paraxial envelope. Set transverse.coupling = "uppe")",
                 angle));
}

void Inspector::check_exit(const Optic& optic, const Snapshot& light) {
    if (!optic.passage) return;
    const Passage& passage = *optic.passage;
    const Dispersion* of_material = passage.material && space_.plane.exists() ? &passage.material->dispersion : nullptr;
    for (const Dispersion* known : {passage.dispersion ? &*passage.dispersion : nullptr, of_material}) {
        if (known == nullptr) continue;
        if (const double share =
                share_of_modes(light, [&](std::size_t mode) { return !known->covers(space_.grid.omega(mode)); });
            share > notable) {
            warn(Topic::range, &optic, optic.z(1),
                 fmt::format("light outside the range of {}, {:.2g} of the energy, has no dispersion. Give an `index` "
                             "or a `dispersion` that covers it",
                             known->with_range(), share));
        }
    }
    if (const auto& ionisation = passage.ionisation;
        ionisation && ionisation->is_tunnelling && ionisation->keldysh(brightest_) > 2) {
        warn(
            Topic::keldysh, &optic, brightest_ > 0 ? brightest_at_ : optic.start,
            fmt::format(
                R"(the Keldysh parameter is {:.2g} at the highest intensity, and above 2 the `adk` rate is far too low. )"
                R"(In an envelope element, set ionisation.model = "multiphoton")",
                ionisation->keldysh(brightest_)));
    }
    if (const double drift = conserved(optic, light) / at_entrance_ - 1; at_entrance_ > 0 && std::abs(drift) > 1e-3) {
        warn(Topic::drift, &optic, optic.z(1),
             fmt::format("the {}, which this element conserves, drifted by {:+.2g}. Lower `stepper.{}`",
                         passage.shock_time == 0 || passage.band ? "energy" : "number of photons", drift,
                         passage.stepper.is_adaptive ? "tolerance" : "step"));
    }
}

std::string Inspector::failure(const Optic& optic, const Stride& stride) const {
    const bool is_adaptive = optic.passage->stepper.is_adaptive;
    const bool may_collapse =
        space_.plane.exists() &&
        (said_[said_index(Topic::critical, &optic)] >> static_cast<unsigned>(Topic::critical) & 1U) != 0;
    return fmt::format("{}: {} at z = {}. {}", optic.label,
                       is_adaptive ? "the step became too short to go on" : "the field stopped being finite",
                       format_quantity(optic.z(stride.z), "m"),
                       may_collapse  ? "The power is above the critical one, and nothing stops the beam's collapse: "
                                       "shorten the element, or lower the power"
                       : is_adaptive ? "The field diverges there: check the gain and the power"
                                     : "Shorten `stepper.step`, or check the gain and the power");
}

void Inspector::save(Checkpoint& checkpoint) const {
    checkpoint.put("warnings", said_);
    checkpoint.put("conserved", std::vector{at_entrance_, brightest_, brightest_at_});
}

void Inspector::restore(const Checkpoint& checkpoint) {
    said_ = checkpoint.get<std::uint32_t>("warnings");
    // A checkpoint may hold only the first.
    std::vector<double> numbers = checkpoint.get<double>("conserved");
    numbers.resize(3);
    std::tie(at_entrance_, brightest_, brightest_at_) = std::tuple(numbers[0], numbers[1], numbers[2]);
}

}  // namespace orrery::pulse
