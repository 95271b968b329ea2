#include "models/pulse/grid/wrap_around.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "models/pulse/engine/engine.hpp"
#include "models/pulse/grid/resampling.hpp"
#include "models/pulse/physics/features.hpp"
#include "models/pulse/physics/linear_terms.hpp"

namespace orrery::pulse {
namespace {

double squared_norm(const Numbers& values) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                 [](Number value) { return std::norm(value); });
}

std::vector<double> integral_of(const std::vector<LinearTerm>& terms, const Element& element, double fraction,
                                std::size_t component, const std::vector<double>& omegas) {
    std::vector<double> sums(omegas.size());
    for (const LinearTerm& term : terms) {
        const double integral = element.length * Profiles(term.coefficient).integral(0, 0, fraction);
        for (std::size_t k = 0; k < omegas.size(); ++k) sums[k] += integral * term.shape(component, omegas[k]);
    }
    return sums;
}

std::vector<double> amplitudes_of(const Element& element, double fraction, const std::vector<double>& omegas) {
    std::vector<double> values = element.medium ? integral_of(loss_terms(element), element, fraction, 0, omegas)
                                                : mask_values(element.thin.transmission, nullptr, omegas).values;
    for (double& value : values) value = element.medium ? std::exp(-value) : std::sqrt(std::max(value, 0.0));
    return values;
}

/// The output's samples, with the bins shifted by `shift` of their spacing. Energy that wraps around n windows returns
/// with a phase of 2π n `shift`, which reveals it.
Numbers output_of(Numbers field, const TimeGrid& grid, const Transfer& transfer, double shift,
                  const cpu::Fourier& fourier) {
    const double offset = 2 * pi * shift / grid.window;
    const std::vector<double> omegas = omegas_of({grid.points, grid.window, grid.centre + offset});
    Numbers twist(grid.points, 1);
    for (std::size_t j = 0; j < grid.points && shift != 0; ++j) twist[j] = std::polar(1.0, offset * grid.time(j));
    for (std::size_t first = 0; first < field.size(); first += grid.points) {
        const std::span line = std::span(field).subspan(first, grid.points);
        std::ranges::transform(line, twist, line.begin(), std::multiplies());
        fourier.forward(line);
        const Numbers factors = transfer.at(first / grid.points, omegas);
        for (std::size_t mode = 0; mode < grid.points; ++mode)
            line[mode] *= std::isfinite(std::norm(factors[mode])) ? factors[mode] / as_real(grid.points) : 0;
        fourier.inverse(line);
        for (std::size_t j = 0; j < grid.points; ++j) line[j] *= std::conj(twist[j]);
    }
    return field;
}

/// The positions, in bins, at which to sample a transfer function, grouped by quarter-bin cell.
std::map<std::size_t, std::vector<double>> cells_of(const Transfer& transfer, const TimeGrid& grid) {
    // So that no round frequency is at the end of a cell.
    constexpr double lead = 0.0955;
    std::map<std::size_t, std::vector<double>> cells;
    const auto add = [&](double omega, int rungs) {
        const double bin = (omega - grid.centre) * grid.window / (2 * pi) + as_real(grid.points / 2);
        if (std::isnan(bin) || bin <= lead || bin >= as_real(grid.points) - 1.5) return;
        const double cell = std::floor(4 * (bin - lead)), start = lead + cell / 4;
        std::vector<double>& nodes = cells[static_cast<std::size_t>(cell)];
        if (nodes.empty()) nodes = {start, start + 0.25};
        nodes.push_back(bin);
        for (int rung = 3; rung < rungs && nodes.size() < 400; ++rung) {
            for (const double side : {-1.0, 1.0})
                nodes.push_back(std::clamp(bin + std::ldexp(side, -rung), start, start + 0.25));
        }
    };
    for (const double omega : transfer.rows) add(omega, 0);
    for (const double omega : transfer.feature_omegas) add(omega, 24);
    for (auto& [cell, nodes] : cells) std::ranges::sort(nodes);
    return cells;
}

/// As in `WrapAround`.
struct Roughness {
    double unseen = 0, jumps = 0, misplaced = 0;
};

/// For one cell, with unit energy in each bin. `unseen` is ∫|H − the line through the cell's ends|².
Roughness roughness_of(std::span<const double> nodes, std::span<const Number> values) {
    const Number first = values.front(), last = values.back();
    const double turn = std::arg(last * std::conj(first)), start = std::arg(first != 0.0 ? first : last);
    double integral = 0, before = 0, jump = 0, place = 0;
    for (std::size_t k = 1; k < nodes.size(); ++k) {
        const double along = (nodes[k] - nodes.front()) / (nodes.back() - nodes.front()), gap = nodes[k] - nodes[k - 1];
        const double square =
            std::norm(values[k] - std::polar(std::lerp(std::abs(first), std::abs(last), along), start + along * turn));
        integral += gap * (square + std::exchange(before, square)) / 2;
        if (const double change = std::norm(values[k] - values[k - 1]); gap < 1.0 / 64 && change > jump)
            std::tie(jump, place) = std::pair(change, nodes[k]);
    }
    if (!std::isfinite(integral)) return {};
    if (jump <= std::norm(last - first) / 2) return {integral};
    return {integral, std::norm(last - first),
            (std::norm(first) - std::norm(last)) * (std::floor(place) + 0.5 - place)};
}

/// Energies are sums over the samples.
Roughness total_roughness(const Numbers& field, const TimeGrid& grid, const Transfer& transfer,
                          const cpu::Fourier& fourier) {
    const auto cells = cells_of(transfer, grid);
    if (cells.empty()) return {};
    std::vector<double> omegas;
    for (const auto& [cell, nodes] : cells) {
        for (const double bin : nodes)
            omegas.push_back(grid.centre + 2 * pi * (bin - as_real(grid.points / 2)) / grid.window);
    }
    const Numbers modes = to_modes(field, fourier, grid.points);
    Roughness all;
    for (std::size_t line = 0; line < modes.size(); line += grid.points) {
        const Numbers values = transfer.at(line / grid.points, omegas);
        for (std::size_t first = 0; const auto& [cell, nodes] : cells) {
            const Roughness own = roughness_of(nodes, std::span(values).subspan(first, nodes.size()));
            const double energy = as_real(grid.points) * std::max(std::norm(modes[line + grid.bin_of(cell / 4)]),
                                                                  std::norm(modes[line + grid.bin_of(cell / 4 + 1)]));
            all = {all.unseen + energy * own.unseen, all.jumps + energy * own.jumps,
                   all.misplaced + energy * own.misplaced};
            first += nodes.size();
        }
    }
    return all;
}

}  // namespace

Transfer transfer_of(const Element& element, double fraction, const TimeGrid& grid) {
    Transfer transfer{[&element, fraction](std::size_t component, const std::vector<double>& omegas) {
        if (element.thin.polarises && component == 1) return Numbers(omegas.size());
        const std::vector<double> amplitudes = amplitudes_of(element, fraction, omegas);
        Numbers factors(amplitudes.begin(), amplitudes.end());
        if (element.takes_steps) return factors;
        const std::vector<double> phases = element.medium
                                               ? integral_of(phase_terms(element), element, fraction, component, omegas)
                                               : phases_through(element, component, omegas);
        for (std::size_t k = 0; k < omegas.size(); ++k) factors[k] *= std::polar(1.0, phases[k]);
        return factors;
    }};
    const auto add_rows = [&](const std::optional<Curve>& curve) {
        if (curve) std::ranges::transform(curve->x, std::back_inserter(transfer.rows), omega_of);
    };
    if (element.medium) {
        add_rows(element.medium->loss_curve);
        if (const auto& gain = element.medium->gain; gain && !gain->saturates()) add_rows(gain->curve);
        return transfer;
    }
    add_rows(element.thin.transmission.curve);
    add_rows(element.thin.phase.curve);
    // On the axis, and of ω.
    const std::vector<Real> formulas =
        substitute(std::array{element.thin.transmission.formula, element.thin.phase.formula},
                   [](const Real& node) -> std::optional<Real> {
                       if (node->op != Op::input) return std::nullopt;
                       return node->slot == 0 ? wavelength_of(1) / node : 0;
                   });
    for (const Feature& mark :
         find_features(formulas, std::max(grid.centre - grid.reach(), grid.centre / 100), grid.centre + grid.reach()))
        transfer.feature_omegas.push_back(mark.before);
    return transfer;
}

std::vector<double> power_passed(const Element& element, double fraction, const TimeGrid& grid) {
    if (element.medium ? loss_terms(element).empty() : element.thin.transmission.varies_in_plane) return {};
    std::vector<double> values = amplitudes_of(element, fraction, omegas_of(grid));
    for (double& value : values) value *= value;
    return values;
}

WrapAround::WrapAround(const Numbers& field, const TimeGrid& grid, const Transfer& transfer) {
    // No small multiple of either is near a whole number.
    constexpr std::array shifts{0.381966, -0.292893};
    const cpu::Fourier fourier(grid.points);
    const Numbers plain = output_of(field, grid, transfer, 0, fourier);
    double energy = squared_norm(plain);
    for (std::size_t k = 0; k < plain.size(); ++k)
        at_edge += is_at_edge(k % grid.points, grid.points) ? std::norm(plain[k]) : 0;
    for (const double shift : shifts) {
        const Numbers twisted = output_of(field, grid, transfer, shift, fourier);
        energy = std::max(energy, squared_norm(twisted));
        for (std::size_t k = 0; k < plain.size(); ++k)
            wrapped += std::norm(twisted[k] - plain[k]) / (2 * shifts.size());
    }
    const Roughness features = total_roughness(field, grid, transfer, fourier);
    std::tie(unseen, jumps, misplaced) = std::tuple(features.unseen, features.jumps, std::abs(features.misplaced));
    energy = std::max(energy, unseen);
    if (!std::isnormal(energy)) energy = HUGE_VAL;
    passed = std::isfinite(energy) ? energy / squared_norm(field) : 0;
    for (double* fraction : {&wrapped, &at_edge, &unseen, &jumps, &misplaced}) *fraction /= energy;
}

double WrapAround::size(double background) const {
    // A sharp edge rings indefinitely. So check only the transmitted energy, and that the bins resolve its shape.
    constexpr double max_at_jumps = 0.05, max_misplaced = 0.01;
    if (passed == 0) return 0;
    return std::max({(wrapped + unseen - jumps - 2.5 * background), at_edge - tails() - background,
                     background < 0.1
                         ? edge_stop_fraction * squared(std::max(jumps / max_at_jumps, misplaced / max_misplaced))
                         : 0});
}

std::optional<GridOverflow> overflow_from(const WrapAround& wrap_around, Numbers field, TimeGrid grid,
                                          const Transfer& transfer, double background, double limit) {
    GridOverflow overflow{Axis::time, wrap_around.size(background), {}, 1};
    if (!(overflow.size > limit)) return std::nullopt;
    if (wrap_around.unseen + wrap_around.jumps > wrap_around.wrapped) {
        overflow.cause = "the spectrum has features that are too fine for the bins of this window";
    } else if (wrap_around.wrapped > wrap_around.at_edge) {
        overflow.cause = fmt::format("about {:.2g} of the energy lies beyond the window, and would wrap round",
                                     std::min(wrap_around.wrapped, 1.0));
    } else {
        overflow.cause = fmt::format("{:.2g} of the energy reaches the edge of the window", wrap_around.at_edge);
    }
    do {
        if (2 * grid.points > max_planned_points) {
            overflow.growth = 0;
            break;
        }
        field = resized(field, grid.points, 2 * grid.points);
        grid = {2 * grid.points, 2 * grid.window, grid.centre};
        overflow.growth *= 2;
    } while (WrapAround(field, grid, transfer).size(background) > limit);
    return overflow;
}

}  // namespace orrery::pulse
