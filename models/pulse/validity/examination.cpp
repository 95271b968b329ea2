#include "models/pulse/validity/examination.hpp"

#include <fmt/format.h>

#include <numeric>

#include "compute/base/text.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/pulse/validity/band_checks.hpp"
#include "models/pulse/validity/pattern.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

class Examination {
public:
    Examination(const Setup& setup, const Input& input, Remarks& remarks)
        : setup_(setup), input_(input), grid_(input.space().grid), plane_(input.space().plane), remarks_(remarks) {}

    void of_elements() {
        for (const Element& element : setup_.chain) {
            if (!element.medium) {
                of_sheet(element);
                continue;
            }
            if (element.medium->gas) of_gas(element);
            if (!element.medium->band) continue;
            add(wave_outside_band(setup_, element, grid_));
            add(carrier_not_periodic(setup_, element, grid_));
        }
    }

    /// Follows the spectra along the chain while it is linear. Each pulse is checked separately, since a weak one is
    /// lost in the sum.
    void of_spectra() {
        std::vector<Spectrum> pulses;
        for (std::size_t k = 0; k < setup_.sources.size(); ++k) pulses.push_back({grid_, input_.energies_of(k)});
        for (const Element& element : setup_.chain) {
            if (element.medium && element.medium->band) refuse_empty_band(*element.medium->band, pulses);
            if (!pulses.empty() && !follow(element, pulses)) pulses.clear();
        }
    }

    void of_beams() {
        for (std::size_t k = 0; k < setup_.sources.size(); ++k) add(of_beam(setup_.sources[k], input_.profile(k)));
    }

    /// In float32, the rounding errors of a strong pulse swamp a weak one of the same polarisation.
    void of_weak_pulses() {
        constexpr double least = 1e-11;
        for (std::size_t k = 0; k < setup_.sources.size(); ++k) {
            const Source& weak = setup_.sources[k];
            double beside = 0;
            for (std::size_t j = 0; j < setup_.sources.size(); ++j) {
                for (std::size_t p = 0; p < setup_.components; ++p)
                    beside += input_.share_of(j) * std::norm(setup_.sources[j].jones[p] * weak.jones[p]);
            }
            if (const double share = input_.share_of(k) / beside; share < least)
                add(Violation{
                    Check::precision, "compute.precision",
                    fmt::format(
                        "{} has {:.2g} of the energy in its polarisation, and is lost in the rounding of float32",
                        weak.place.key, share),
                    "Use float64.", use_float64(), 1 / share});
        }
    }

private:
    void add(Finding finding) {
        if (finding) remarks_.violations.push_back(std::move(*finding));
    }

    void of_sheet(const Element& element) {
        const std::vector<double> omegas = omegas_of(grid_);
        const auto where = [&](const Table& table, auto cell) {
            return format_quantity(
                wavelength_of(omegas[static_cast<std::size_t>(cell - table.values.begin()) % table.modes]), "m");
        };
        for (const Mask* mask : {&element.thin.transmission, &element.thin.phase}) {
            const Table table = mask_values(*mask, &plane_, omegas);
            if (const auto bad =
                    std::ranges::find_if_not(table.values, [](double value) { return std::isfinite(value); });
                bad != table.values.end())
                throw InputError("this is not finite at " + where(table, bad), "Keep it finite over the whole grid.",
                                 mask->place);
            if (mask == &element.thin.phase) continue;
            if (const auto least = std::ranges::min_element(table.values); *least < 0)
                throw InputError(fmt::format("the transmission is negative at {}: {:.3g}", where(table, least), *least),
                                 "Keep it at 0 or above.", mask->place);
            of_transmission(*mask, std::ranges::max(mask->curve ? mask->curve->columns[0] : table.values));
        }
    }

    void of_transmission(const Mask& mask, double most) {
        // A measured curve has noise.
        if (most <= (mask.curve ? 1.02 : 1 + 1e-6)) return;
        Violation violation{
            Check::range,
            mask.place.key,
            fmt::format("the transmission reaches {:.4g}, and a filter passes at most all the light", most),
            "Give it as a fraction, such as 0.9 for 90 %. Gain belongs in an `amplifier`.",
            {},
            most};
        const bool is_per_cent = most > 2 && most <= 102;
        if (is_per_cent && mask.curve) {
            std::vector<std::string> rows;
            for (std::size_t row = 0; row < mask.curve->x.size(); ++row)
                rows.push_back(
                    fmt::format("[{:.12g}, {:.12g}]", mask.curve->x[row], mask.curve->columns[0][row] / 100));
            violation.fix = {{mask.place.key, "[" + joined(rows) + "]"}};
        } else if (is_per_cent && mask.formula.constant()) {
            violation.fix = {number_edit(mask.place.key, std::min(most / 100, 1.0))};
        }
        add(violation);
    }

    void of_gas(const Element& element) {
        // Up to 10 bar at room temperature the error is within that of the gases' n₂.
        const Gas& gas = *element.medium->gas;
        if (std::abs(gas.excess_density) <= (gas.highest_pressure > 10e5 ? 0.01 : 0.06)) return;
        add(Violation{Check::range,
                      element.place.key + ".pressure",
                      fmt::format("{}: at {:.4g} bar the gas is no longer ideal: its density is off by about {:+.2g} %",
                                  element.label, gas.highest_pressure / 1e5,
                                  -100 * gas.excess_density / (1 + std::max(gas.excess_density, 0.0))),
                      "Lower the pressure, or give the ideal-gas pressure for the intended density.",
                      {},
                      std::abs(gas.excess_density)});
    }

    /// `pulses` is empty if they are not known.
    void refuse_empty_band(const Band& band, const std::vector<Spectrum>& pulses) const {
        const auto holds = [&](double omega) { return band.holds(omega); };
        const bool has_bins = std::ranges::any_of(omegas_of(grid_), holds);
        if (!has_bins || (!pulses.empty() && std::ranges::all_of(pulses, [&](const Spectrum& light) {
                return light.mean(holds) < 1e-12;
            })))
            throw InputError(has_bins ? "the band holds none of the input"
                                      : "the band holds none of the input, and no frequency of the grid",
                             "Widen it to cover the pulses' wavelengths and those that they generate.", band.place);
    }

    /// The power transmission of each mode. Empty if it depends on more than the frequency.
    [[nodiscard]] std::vector<double> transmission_of(const Element& element) const {
        const std::vector<double> omegas = omegas_of(grid_);
        if (!element.medium) {
            if (element.thin.transmission.varies_in_plane || element.thin.polarises) return {};
            return mask_values(element.thin.transmission, nullptr, omegas).values;
        }
        if (element.takes_steps || element.medium->band) return {};
        std::vector<double> shares(omegas.size(), 1);
        for (const LinearTerm& term : loss_terms(element)) {
            const double integral = 2 * element.length * Profiles(term.coefficient).integral(0, 0, 1);
            for (std::size_t mode = 0; mode < omegas.size(); ++mode)
                shares[mode] *= std::exp(-integral * term.shape(0, omegas[mode]));
        }
        return shares;
    }

    /// Returns whether the spectra are still known.
    bool follow(const Element& element, std::vector<Spectrum>& pulses) {
        const Coverage coverage(setup_, element);
        const std::vector<double> passed = transmission_of(element);
        for (std::size_t k = 0; k < pulses.size(); ++k) {
            Spectrum& light = pulses[k];
            const std::string where = element.label + (pulses.size() > 1 ? ", for " + setup_.sources[k].place.key : "");
            add(coverage.outside(light, false, where));
            add(coverage.uncertain(light, where));
            if (element.medium && element.medium->band) add(cut_by_band(setup_, element, light, where));
            if (passed.empty()) continue;
            const double before = std::reduce(light.energies.begin(), light.energies.end());
            std::ranges::transform(light.energies, passed, light.energies.begin(), std::multiplies());
            // A blocked pulse needs no further checks.
            if (std::reduce(light.energies.begin(), light.energies.end()) < 1e-3 * before)
                std::ranges::fill(light.energies, 0);
            if (!element.medium) add(coverage.outside(light, true, where));
        }
        return !passed.empty() &&
               std::ranges::any_of(pulses, [](const Spectrum& light) { return std::ranges::max(light.energies) > 0; });
    }

    [[nodiscard]] Beam beam_of(Numbers modes) const {
        std::vector<double> in_points, in_modes;
        for (const Number value : modes) in_modes.push_back(std::norm(value));
        plane_.to_points(modes);
        for (std::size_t point = 0; point < modes.size(); ++point)
            in_points.push_back(std::norm(modes[point]) * plane_.weight[point]);
        return {plane_, in_points, in_modes};
    }

    /// Each pulse is checked separately, since a weak one is lost in the sum.
    [[nodiscard]] Finding of_beam(const Source& source, const Numbers& modes) const {
        const std::string& where = source.place.key;
        const Pattern pattern(plane_, source);
        if (Finding found = pattern.aliased({}, where)) return found;
        const Beam beam = beam_of(modes);
        Journey journey{.rays = {source.omega / light_speed}, .absorbs = false};
        for (std::size_t axis = 0; axis < plane_.axes(); ++axis)
            journey.is_periodic[axis] = beam.places[axis].at_edge() > notable_at_edge && pattern.is_seamless(axis);
        if (Finding found = at_wall(beam, journey, where)) return found;
        if (Finding found = pattern.misdrawn(where)) return found;
        if (Finding found = unresolved(beam, where))
            return too_coarse(plane_, found->cause, pattern.refinement(), found->size);
        const auto first = std::ranges::find_if(
            setup_.chain, [](const Element& element) { return element.medium || element.thin.varies_in_plane(); });
        if (first != setup_.chain.end() && first->medium) {
            if (Finding found = not_paraxial(beam, journey.rays.k * first->medium->index(source.omega), where))
                return found;
        }
        return before_focus(source, modes, journey);
    }

    /// Checks the beam along the way from its `focus` back to the entrance.
    [[nodiscard]] Finding before_focus(const Source& source, const Numbers& modes, Journey journey) const {
        if (source.focus == 0) return std::nullopt;
        for (Numbers moved = modes;;) {
            const Beam beam = beam_of(moved);
            journey.ahead = std::abs(source.focus) - journey.behind;
            if (Finding found = at_wall(beam, journey, source.place.key + ", on the way to its `focus`")) return found;
            if (journey.ahead <= 0) return std::nullopt;
            journey.behind = std::min(journey.behind + safe_distance(beam, journey), std::abs(source.focus));
            for (std::size_t mode = 0; mode < modes.size(); ++mode)
                moved[mode] =
                    modes[mode] * std::polar(1.0, plane_.kappa2[mode] * std::copysign(journey.behind, source.focus) /
                                                      (2 * journey.rays.k));
        }
    }

    const Setup& setup_;
    const Input& input_;
    const TimeGrid& grid_;
    const Plane& plane_;
    Remarks& remarks_;
};

}  // namespace

void examine_validity(const Setup& setup, const Input& input, Precision precision, Remarks& remarks) {
    Examination examination(setup, input, remarks);
    examination.of_elements();
    examination.of_spectra();
    if (setup.transverse.exists()) examination.of_beams();
    if (precision == Precision::float32) examination.of_weak_pulses();
}

}  // namespace orrery::pulse
