#include "models/pulse/setup/automatic_settings.hpp"

#include <fmt/format.h>

#include "models/pulse/setup/input.hpp"
#include "models/pulse/validity/beam_checks.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

/// A term is dropped if its phase, or its fraction of the energy, stays below this even when overestimated.
constexpr double negligible = 1e-4;

/// A rough model of one pulse, at the shortest that it may become.
struct PulseEstimate {
    double power = 0, duration = 0;  ///< Peak power, and energy / peak power.
    double wavelength = 0, gdd = 0;
    bool is_continuous = false;
    std::optional<std::array<Number, 2>> q;  ///< z − i z_R in vacuum along x and y, while it is a Gaussian beam.
};

/// A grid that contains the pulse, independent of the run's own grid.
TimeGrid grid_for(const Source& source, const Setup& setup) {
    constexpr std::size_t points = 2048;
    if (source.shape == Form::field) return {points, 2 * std::max(-source.data->x.front(), source.data->x.back())};
    if (source.shape == Form::spectrum) {
        const double low = omega_of(source.data->x.back()), high = omega_of(source.data->x.front());
        return {points, pi * points / (2 * (high - low)), (low + high) / 2};
    }
    return {points, source.t0 > 0 ? 24 * source.t0 : setup.window.value_or(1)};
}

PulseEstimate estimate_pulse(const Source& source, const Setting& keys, const Setup& setup) {
    PulseEstimate estimate{.wavelength = wavelength_of(source.omega),
                           .gdd = source.phase.derivatives[2],
                           .is_continuous = source.shape == Form::cw};
    const TimeGrid grid = grid_for(source, setup);
    double energy = 0;
    for (const Number value : envelope_of(source, grid)) {
        estimate.power = std::max(estimate.power, std::norm(value));
        energy += std::norm(value) * grid.step();
    }
    estimate.power *= std::hypot(1.0, source.chirp);
    estimate.duration = estimate.power > 0 ? energy / estimate.power : 0;
    if (keys["waist"].given) {
        const auto [across, up] = read_pair(keys["waist"], setup.transverse);
        const auto q = [&](double waist) { return Number(-source.focus, -pi * waist * waist / estimate.wavelength); };
        estimate.q = {q(across), q(up)};
    }
    return estimate;
}

/// Traces the pulses along the chain with Gaussian beam optics, overestimating the intensity.
class BeamTracer {
public:
    BeamTracer(const Setting& keys, const Setup& setup) : transverse_(setup.transverse) {
        for (std::size_t k = 0; k < setup.sources.size(); ++k)
            pulses_.push_back(estimate_pulse(setup.sources[k], keys["pulse"].items[k], setup));
    }

    [[nodiscard]] const PulseEstimate& strongest() const {
        return *std::ranges::max_element(pulses_, {}, &PulseEstimate::power);
    }

    /// The largest r.m.s. angle of a Gaussian beam in vacuum.
    [[nodiscard]] double divergence() const {
        double most = 0;
        for (const PulseEstimate& pulse : pulses_) {
            if (pulse.q)
                most = std::max(most,
                                -pulse.wavelength / (4 * pi) * (1 / (*pulse.q)[0].imag() + 1 / (*pulse.q)[1].imag()));
        }
        return std::sqrt(most);
    }

    void cross_thin_element(const Element& element, const Setting& keys) {
        for (PulseEstimate& pulse : pulses_) {
            pulse.gdd += element.thin.series.derivatives[2];
            if (!pulse.q || !element.thin.varies_in_plane()) continue;
            if (!keys["focal_length"].given) {
                pulse.q.reset();
                continue;
            }
            const auto [across, up] = read_pair(keys["focal_length"], transverse_);
            pulse.q = {1.0 / (1.0 / (*pulse.q)[0] - 1 / across), 1.0 / (1.0 / (*pulse.q)[1] - 1 / up)};
        }
    }

    /// Returns the highest intensity in the medium.
    double cross_medium(const Element& element) {
        const Medium& medium = *element.medium;
        const double gain =
            std::max(Profiles(medium.gain ? medium.gain->peak - medium.loss : 0 - medium.loss).most(0), 0.0);
        for (PulseEstimate& pulse : pulses_) pulse.power *= std::exp(std::min(gain * element.length, max_gain));
        const double area = medium.area.is(0) ? 1 : Profiles(medium.area).least(0),
                     phase = Profiles(medium.gamma).largest(0) * element.length * peak(element);
        for (PulseEstimate& pulse : pulses_) {
            // Self-phase modulation widens the spectrum, and self-focusing ends the Gaussian beam model.
            const double shortening = pulse.is_continuous ? 1 : 1 + std::min(phase, max_shortening);
            pulse.power *= shortening;
            pulse.duration /= shortening;
            if (phase > 0.3) pulse.q.reset();
        }
        const double intensity = peak(element) / area;
        for (PulseEstimate& pulse : pulses_) {
            for (std::size_t axis = 0; pulse.q && axis < 2; ++axis)
                (*pulse.q)[axis] += element.length / medium.index(element.omega);
        }
        return intensity;
    }

private:
    static constexpr double max_gain = 40, max_shortening = 100;

    /// The peak power of all pulses added in phase; on a transverse grid, the peak intensity.
    [[nodiscard]] double peak(const Element& element) const {
        double amplitude = 0;
        for (const PulseEstimate& pulse : pulses_) {
            double area = 1;
            for (std::size_t axis = 0; transverse_.exists() && axis < 2; ++axis)
                area *= std::sqrt(pi / 2) * min_radius(pulse, axis, element);
            amplitude += std::sqrt(pulse.power / area);
        }
        return amplitude * amplitude;
    }

    [[nodiscard]] double min_radius(const PulseEstimate& pulse, std::size_t axis, const Element& element) const {
        // The narrowest beam that the grid resolves.
        if (!pulse.q) return 1.5 * transverse_.spacing(std::min(axis, transverse_.axes() - 1));
        const Number entrance = (*pulse.q)[axis];
        const Number q =
            entrance + std::clamp(-entrance.real(), 0.0, element.length / element.medium->index(element.omega));
        return std::sqrt(pulse.wavelength / (pi * (1.0 / q).imag()));
    }

    const Transverse& transverse_;
    std::vector<PulseEstimate> pulses_;
};

void choose_coupling(const BeamTracer& tracer, Setup& setup) {
    const auto first =
        std::ranges::find_if(setup.chain, [](const Element& element) { return element.medium.has_value(); });
    if (first == setup.chain.end()) return;
    const double angle = tracer.divergence() / first->medium->index(first->omega);
    if (angle <= largest_paraxial_angle) return;
    setup.transverse.is_uppe = true;
    setup.notes.push_back(fmt::format(R"(chose transverse.coupling = "uppe", as the r.m.s. κ/k is {:.2g})", angle));
}

bool has_n2_of_air(const Element& element, const Setting& keys) {
    return element.medium && element.medium->is_air() && !keys["n2"].given && !element.medium->n2.is(0);
}

void add_rotation(const PulseEstimate& pulse, Medium& medium) {
    const double t0 = pulse.duration / std::sqrt(pi);
    const double factor =
        Gas::standard_air().effective_n2(t0 > 0 ? std::hypot(t0, pulse.gdd / t0) : 0) / medium.material->n2;
    medium.n2 = medium.n2 * factor;
    medium.gamma = medium.gamma * factor;
}

void choose_medium_terms(Element& element, const Setting& keys, BeamTracer& tracer, Setup& setup) {
    // The ionisation rate rises steeply with intensity, and the estimate is rough.
    constexpr double margin = 1.5;
    Medium& medium = *element.medium;
    const bool is_air = has_n2_of_air(element, keys);
    if (is_air) add_rotation(tracer.strongest(), medium);
    const double duration = tracer.strongest().duration, intensity = tracer.cross_medium(element);
    if (medium.ionisation && !keys["ionisation"].given) {
        if (setup.points == 1) {
            medium.ionisation.reset();
        } else if (medium.ionisation->effect(margin * intensity, duration, element.length, element.omega) <
                   negligible) {
            medium.negligible_ionisation = std::exchange(medium.ionisation, std::nullopt);
        } else {
            setup.notes.push_back(
                element.label +
                R"(: included the plasma, as the light may ionise the gas. ionisation = "none" leaves it out)");
        }
    }
    if (is_air) {
        const double n2 = Profiles(medium.n2).most(0);
        if (n2 * intensity * element.length * element.omega / light_speed < negligible) {
            medium.n2 = medium.gamma = 0;
        } else {
            setup.notes.push_back(
                fmt::format("{}: took n₂ = {:.2g} m²/W for air, from the pulse's duration", element.label, n2));
        }
    }
    element.takes_steps = element.takes_steps && (medium.is_nonlinear() || setup.transverse.absorber > 0);
}

}  // namespace

void choose_automatic_settings(const Setting& keys, Setup& setup) {
    const auto is_of_gas = [](const Element& element) {
        return element.medium && (element.medium->gas || element.medium->is_air());
    };
    if (!setup.transverse.exists() && std::ranges::none_of(setup.chain, is_of_gas)) return;
    BeamTracer tracer(keys, setup);
    if (setup.transverse.exists() && !keys["transverse"]["coupling"].given) choose_coupling(tracer, setup);
    for (std::size_t k = 0; k < setup.chain.size(); ++k) {
        if (Element& element = setup.chain[k]; element.medium) {
            choose_medium_terms(element, keys["element"].items[k], tracer, setup);
        } else {
            tracer.cross_thin_element(element, keys["element"].items[k]);
        }
    }
}

}  // namespace orrery::pulse
