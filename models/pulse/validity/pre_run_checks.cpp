#include "models/pulse/validity/pre_run_checks.hpp"

#include <fmt/format.h>

#include <numeric>

#include "compute/base/text.hpp"
#include "models/pulse/grid/wrap_around.hpp"
#include "models/pulse/physics/linear_terms.hpp"
#include "models/pulse/validity/band_checks.hpp"
#include "models/pulse/validity/pattern.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

class PreRunChecks {
public:
    PreRunChecks(const Setup& setup, const Input& input, Remarks& remarks)
        : setup_(setup), input_(input), grid_(input.space().grid), plane_(input.space().plane), remarks_(remarks) {}

    void check_elements() {
        for (const Element& element : setup_.chain) {
            if (!element.medium) {
                check_mask_values(element);
                continue;
            }
            if (element.medium->gas) check_gas(element);
            if (!element.medium->band) continue;
            add(wave_outside_band(setup_, element, grid_));
            add(carrier_not_periodic(setup_, element, grid_));
        }
    }

    /// Follows the spectra along the chain while it is linear. Each pulse is checked separately, since a weak one is
    /// lost in the sum.
    void check_spectra() {
        std::vector<Spectrum> pulses;
        for (std::size_t k = 0; k < setup_.sources.size(); ++k) pulses.push_back({grid_, input_.energies_of(k)});
        for (const Element& element : setup_.chain) {
            if (element.medium && element.medium->band) refuse_empty_band(*element.medium->band, pulses);
            if (!pulses.empty() && !follow(element, pulses)) pulses.clear();
        }
    }

    void check_beams() {
        for (std::size_t k = 0; k < setup_.sources.size(); ++k)
            add(check_input_beam(setup_.sources[k], input_.profile(k)));
    }

    /// In float32, the rounding errors of a strong pulse swamp a weak one of the same polarisation.
    void check_weak_pulses() {
        constexpr double least = 1e-11;
        for (std::size_t k = 0; k < setup_.sources.size(); ++k) {
            const Source& weak = setup_.sources[k];
            double beside = 0;
            for (std::size_t j = 0; j < setup_.sources.size(); ++j) {
                for (std::size_t p = 0; p < setup_.components; ++p)
                    beside += input_.fraction_of(j) * std::norm(setup_.sources[j].jones[p] * weak.jones[p]);
            }
            if (const double fraction = input_.fraction_of(k) / beside; fraction < least)
                add(Violation{
                    Check::precision, "compute.precision",
                    fmt::format(
                        "{} has {:.2g} of the energy in its polarisation, and is lost in the rounding of float32",
                        weak.place.key, fraction),
                    "Use float64.", use_float64(), 1 / fraction});
        }
    }

private:
    void add(Finding finding) {
        if (finding) remarks_.violations.push_back(std::move(*finding));
    }

    void check_mask_values(const Element& element) {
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
            check_transmission(*mask, std::ranges::max(mask->curve ? mask->curve->columns[0] : table.values));
        }
    }

    void check_transmission(const Mask& mask, double most) {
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

    void check_gas(const Element& element) {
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
        if (!has_bins || (!pulses.empty() && std::ranges::all_of(pulses, [&](const Spectrum& spectrum) {
                return spectrum.mean(holds) < 1e-12;
            })))
            throw InputError(has_bins ? "the band holds none of the input"
                                      : "the band holds none of the input, and no frequency of the grid",
                             "Widen it to cover the pulses' wavelengths and those that they generate.", band.place);
    }

    /// The power transmission of each mode. Empty if it depends on more than the frequency.
    [[nodiscard]] std::vector<double> transmission_of(const Element& element) const {
        if (element.takes_steps || (element.medium && element.medium->band)) return {};
        if (element.thin.transmission.varies_in_plane || element.thin.polarises) return {};
        const std::vector<double> passed = power_passed(element, 1, grid_);
        return passed.empty() ? std::vector<double>(grid_.points, 1) : passed;
    }

    /// Returns whether the spectra are still known.
    bool follow(const Element& element, std::vector<Spectrum>& pulses) {
        const Coverage coverage(setup_, element);
        const std::vector<double> passed = transmission_of(element);
        for (std::size_t k = 0; k < pulses.size(); ++k) {
            Spectrum& spectrum = pulses[k];
            const std::string where = element.label + (pulses.size() > 1 ? ", for " + setup_.sources[k].place.key : "");
            add(coverage.outside(spectrum, false, where));
            add(coverage.uncertain(spectrum, where));
            if (element.medium && element.medium->band) add(cut_by_band(setup_, element, spectrum, where));
            if (passed.empty()) continue;
            const double before = std::reduce(spectrum.energies.begin(), spectrum.energies.end());
            std::ranges::transform(spectrum.energies, passed, spectrum.energies.begin(), std::multiplies());
            // A blocked pulse needs no further checks.
            if (std::reduce(spectrum.energies.begin(), spectrum.energies.end()) < 1e-3 * before)
                std::ranges::fill(spectrum.energies, 0);
            if (!element.medium) add(coverage.outside(spectrum, true, where));
        }
        return !passed.empty() && std::ranges::any_of(pulses, [](const Spectrum& spectrum) {
            return std::ranges::max(spectrum.energies) > 0;
        });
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
    [[nodiscard]] Finding check_input_beam(const Source& source, const Numbers& modes) const {
        const std::string& where = source.place.key;
        const Pattern pattern(plane_, source);
        if (Finding found = pattern.aliased({}, where)) return found;
        const Beam beam = beam_of(modes);
        BeamPath path{.rays = {source.omega / light_speed}, .absorbs = false};
        for (std::size_t axis = 0; axis < plane_.axes(); ++axis)
            path.is_periodic[axis] =
                beam.positions[axis].at_edge() > beam_edge_limit && pattern.is_periodic_along(axis);
        if (Finding found = reaches_boundary(beam, path, where)) return found;
        if (Finding found = pattern.displaced_edges(where)) return found;
        if (Finding found = unresolved(beam, where))
            return too_coarse(plane_, found->cause, pattern.refinement(), found->size);
        const auto first = std::ranges::find_if(
            setup_.chain, [](const Element& element) { return element.medium || element.thin.varies_in_plane(); });
        if (first != setup_.chain.end() && first->medium) {
            if (Finding found = not_paraxial(beam, path.rays.k * first->medium->index(source.omega), where))
                return found;
        }
        return before_focus(source, modes, path);
    }

    /// Checks the beam along the way from its `focus` back to the entrance.
    [[nodiscard]] Finding before_focus(const Source& source, const Numbers& modes, BeamPath path) const {
        if (source.focus == 0) return std::nullopt;
        for (Numbers moved = modes;;) {
            const Beam beam = beam_of(moved);
            path.ahead = std::abs(source.focus) - path.behind;
            if (Finding found = reaches_boundary(beam, path, source.place.key + ", on the way to its `focus`"))
                return found;
            if (path.ahead <= 0) return std::nullopt;
            path.behind = std::min(path.behind + safe_distance(beam, path), std::abs(source.focus));
            for (std::size_t mode = 0; mode < modes.size(); ++mode)
                moved[mode] =
                    modes[mode] *
                    std::polar(1.0, plane_.kappa2[mode] * std::copysign(path.behind, source.focus) / (2 * path.rays.k));
        }
    }

    const Setup& setup_;
    const Input& input_;
    const TimeGrid& grid_;
    const Plane& plane_;
    Remarks& remarks_;
};

}  // namespace

void check_before_run(const Setup& setup, const Input& input, Precision precision, Remarks& remarks) {
    PreRunChecks checks(setup, input, remarks);
    checks.check_elements();
    checks.check_spectra();
    if (setup.transverse.exists()) checks.check_beams();
    if (precision == Precision::float32) checks.check_weak_pulses();
}

}  // namespace orrery::pulse
