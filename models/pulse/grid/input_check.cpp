#include "models/pulse/grid/input_check.hpp"

#include <fmt/format.h>

#include "models/pulse/engine/engine.hpp"
#include "models/pulse/grid/resampling.hpp"
#include "models/pulse/grid/wrap_around.hpp"
#include "models/pulse/physics/features.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

/// The fraction of the energy at the indices for which `picks(index)` holds.
template <class Picks>
double fraction_of(const Numbers& values, Picks picks) {
    double part = 0, all = 0;
    for (std::size_t k = 0; k < values.size(); ++k) {
        all += std::norm(values[k]);
        part += picks(k) ? std::norm(values[k]) : 0;
    }
    return all > 0 ? part / all : 0;
}

double at_band_edge(const Numbers& modes, const TimeGrid& grid) {
    return fraction_of(modes, [&](std::size_t mode) { return is_at_edge(grid.bin_of(mode), grid.points); });
}

/// Σ|A|² of a formula, over the window shifted by `windows` of its length.
double energy_in(const Source& source, const TimeGrid& grid, double windows) {
    std::vector<double> times;
    for (std::size_t j = 0; j < grid.points; ++j) times.push_back(grid.time(j) + windows * grid.window);
    double sum = 0;
    for (const Number value : evaluate(source.formula, {times}))
        sum += std::isfinite(std::norm(value)) ? std::norm(value) : 0;
    return sum;
}

bool has_jump(const Source& source, const TimeGrid& grid, double mean_power) {
    std::vector<double> times;
    for (const auto& [before, after] :
         find_features(std::array{source.formula.re, source.formula.im}, -grid.window / 2, grid.window / 2))
        times.insert(times.end(), {before, after});
    if (times.empty()) return false;
    const Numbers values = evaluate(source.formula, {times});
    for (std::size_t k = 0; k < values.size(); k += 2) {
        if (std::norm(values[k + 1] - values[k]) > 1e-6 * mean_power) return true;
    }
    return false;
}

/// The pulse's spectral phase about its carrier, times its measured spectrum if it has one.
Transfer shaping_of(const Source& source) {
    const bool is_measured = source.shape == Form::spectrum;
    Transfer transfer{[&source, is_measured](std::size_t, const std::vector<double>& omegas) {
        Numbers factors;
        for (const double omega : omegas)
            factors.push_back(std::polar(1.0, source.phase(omega - source.omega)) *
                              (is_measured ? measured_at(source, omega) : 1));
        return factors;
    }};
    if (!is_measured) return transfer;
    std::ranges::transform(source.data->x, std::back_inserter(transfer.rows), omega_of);
    transfer.feature_omegas = {transfer.rows.front(), transfer.rows.back()};
    return transfer;
}

Numbers impulse(const TimeGrid& grid) {
    Numbers field(grid.points);
    field[grid.points / 2] = 1;
    return field;
}

}  // namespace

InputCheck::InputCheck(const Setup& setup, const Input& input)
    : setup_(setup), input_(input), grid_(input.space().grid) {
    for (std::size_t k = 0; k < setup.sources.size(); ++k) {
        const Source& source = setup.sources[k];
        PulseTraits& traits = traits_.emplace_back(traits_of(source));
        if (traits.has_jump) {
            const double tail = at_band_edge(modes_of(source, grid_), grid_);
            rough += input.fraction_of(k) * tail;
            // Dispersion spreads the upper half of the spectrum over the window.
            traits.steady += 10 * tail;
        }
        steady += input.fraction_of(k) * traits.steady;
    }
}

InputCheck::PulseTraits InputCheck::traits_of(const Source& source) const {
    if (source.shape == Form::cw) return {.steady = 1};
    if (source.shape == Form::spectrum)
        return {.steady = WrapAround(impulse(grid_), grid_, shaping_of(source)).tails()};
    if (source.shape == Form::formula) {
        // Energy that is still present far away is periodic, or a pedestal.
        const auto beside = [&](double windows) {
            return energy_in(source, grid_, -windows) + energy_in(source, grid_, windows);
        };
        const double own = energy_in(source, grid_, 0), far = beside(4);
        return {std::min(far / own, 1.0), std::max(beside(1) - 2 * far, 0.0) / own,
                has_jump(source, grid_, own / as_real(grid_.points))};
    }
    if (source.shape != Form::field) return {};
    const Curve& data = *source.data;
    Numbers rows;
    for (std::size_t row = 0; row < data.x.size(); ++row) rows.emplace_back(data.columns[0][row], data.columns[1][row]);
    const double spacing = (data.x.back() - data.x.front()) / as_real(rows.size() - 1), half = grid_.window / 2,
                 slack = 1.5 * std::max(spacing, grid_.step()),
                 ends = fraction_of(rows, [&](std::size_t row) { return row == 0 || row + 1 == rows.size(); }) *
                        as_real(rows.size()) / 2;
    // Data that fill the window and do not fall off at the ends are one period.
    if (std::abs(data.x.front() + half) < slack && std::abs(data.x.back() - half) < slack)
        return {.steady = ends > 0.01 ? 1.0 : 0.0};
    return {.cut = fraction_of(rows, [&](std::size_t row) { return std::abs(data.x[row]) > half; }),
            .has_jump = ends > 1e-3};
}

/// Without the spectral phase.
Numbers InputCheck::modes_of(const Source& source, const TimeGrid& grid) const {
    Numbers values = envelope_of(source, grid);
    for (std::size_t j = 0; j < grid.points && source.shape != Form::spectrum && source.omega != grid.centre; ++j)
        values[j] *= std::polar(1.0, (grid.centre - source.omega) * grid.time(j));
    return to_modes(std::move(values), cpu::Fourier(grid.points), grid.points);
}

double InputCheck::aliased_share(const Source& source, const PulseTraits& traits, const TimeGrid& grid) const {
    // A jump may lie anywhere between two samples. These values correspond to a 1 % error in the energy.
    constexpr double tail_of_jump = 5e-4, shift_of_jump = 1e-2;
    const Numbers modes = modes_of(source, grid);
    double fraction = at_band_edge(modes, grid) * (traits.has_jump ? edge_stop_fraction / tail_of_jump : 1);
    if (source.shape == Form::spectrum) {
        Numbers rows;
        for (const double wavelength : source.data->x) rows.push_back(measured_at(source, omega_of(wavelength)));
        return std::max(fraction, fraction_of(rows, [&](std::size_t row) {
                            return std::abs(omega_of(source.data->x[row]) - grid.centre) > grid.reach();
                        }));
    }
    if (source.shape != Form::formula && source.shape != Form::field) return fraction;
    // At a different sampling rate, aliased energy falls in different bins.
    const TimeGrid other{2 * grid.points + 2, grid.window, grid.centre};
    Numbers change = modes_of(source, other);
    Number overlap;
    double own = 0, others = 0;
    for (std::size_t mode = 0; mode < grid.points; ++mode) {
        overlap += std::conj(modes[mode]) * change[mode + (mode > grid.points / 2 ? other.points - grid.points : 0)];
        own += std::norm(modes[mode]);
    }
    for (const Number value : change) others += std::norm(value);
    const double unlike = own * others > 0 ? 1 - std::norm(overlap) / (own * others) : 1;
    return std::max(fraction, unlike * (traits.has_jump ? edge_stop_fraction / shift_of_jump : 1));
}

std::optional<GridOverflow> InputCheck::in_frequency(std::size_t pulse, double limit) const {
    const Source& source = setup_.sources[pulse];
    if (source.shape == Form::cw) return std::nullopt;
    const double size = aliased_share(source, traits_[pulse], grid_);
    if (!(size > limit)) return std::nullopt;
    GridOverflow overflow{
        Axis::frequency, size,
        fmt::format("the samples, {} apart, do not resolve the pulse", format_quantity(grid_.step(), "s")), 1};
    for (TimeGrid grid = grid_; (grid.points *= 2) <= max_planned_points / 4;) {
        overflow.growth *= 2;
        if (aliased_share(source, traits_[pulse], grid) <= limit) return overflow;
    }
    overflow.growth = 0;
    if (traits_[pulse].steady > 0.5) overflow.cause += ", which may not be periodic in the window";
    return overflow;
}

std::optional<GridOverflow> InputCheck::in_time(std::size_t pulse, double limit) const {
    const Source& source = setup_.sources[pulse];
    const PulseTraits& traits = traits_[pulse];
    if (traits.steady > 0.5) return std::nullopt;
    const bool is_measured = source.shape == Form::spectrum;
    const auto at_edge = [&](const Numbers& field) {
        return fraction_of(field, [&](std::size_t j) { return is_at_edge(j, field.size()); }) - traits.steady;
    };
    const Numbers field = is_measured ? impulse(grid_) : envelope_of(source, grid_);
    if (const double size = std::max(traits.cut, at_edge(field)); size > limit) {
        GridOverflow overflow{
            Axis::time, size,
            fmt::format("{:.2g} of the energy lies at the edge of the window or beyond", std::min(size, 1.0))};
        for (TimeGrid grid{2 * grid_.points, 2 * grid_.window, grid_.centre};
             grid.points < max_planned_points / 4 && at_edge(envelope_of(source, grid)) > limit; overflow.growth *= 2)
            grid = {2 * grid.points, 2 * grid.window, grid.centre};
        return overflow;
    }
    const auto is_zero = [](double derivative) { return derivative == 0; };
    if (!is_measured && std::ranges::all_of(std::span(source.phase.derivatives).subspan(1), is_zero))
        return std::nullopt;
    const TimeGrid own{grid_.points, grid_.window, is_measured ? grid_.centre : source.omega};
    const Transfer transfer = shaping_of(source);
    return overflow_from({field, own, transfer}, field, own, transfer, is_measured ? 0 : traits.steady, limit);
}

/// A pulse too weak to show at the edges is tracked by the group delay at its carrier.
std::optional<GridOverflow> InputCheck::walking_off(std::size_t pulse) const {
    const Source& source = setup_.sources[pulse];
    if (traits_[pulse].steady > 0.5 || (input_.fraction_of(pulse) > 0.01 && steady < 0.5)) return std::nullopt;
    // A single pulse on a continuous wave may wrap around freely, since it meets no other pulse.
    if (std::ranges::count_if(traits_, [](const PulseTraits& traits) { return traits.steady <= 0.5; }) < 2)
        return std::nullopt;
    const double step = 1e-7 * source.omega;
    double delay = source.phase.derivatives[1], longest = 0;
    for (const Element& element : setup_.chain) {
        const std::size_t component = std::norm(source.jones[1]) > 0.5 ? 1 : 0;
        const std::vector<double> phases =
            phases_through(element, component, {source.omega - step, source.omega + step});
        longest = std::max(longest, std::abs(delay += (phases[1] - phases[0]) / (2 * step)));
    }
    const double reach = longest + 2 * source.t0;
    if (reach <= grid_.window / 2) return std::nullopt;
    return GridOverflow{Axis::time, 1,
                        fmt::format("it walks off by {}, out of the window", format_quantity(longest, "s")),
                        doublings_for(2.5 * reach / grid_.window)};
}

std::optional<GridOverflow> InputCheck::wrapped_response(const Element& element) const {
    constexpr double max_phase = 5e-3;
    const Raman& raman = element.medium->raman;
    if (raman.fraction == 0 || grid_.window >= raman.duration || steady > 0.5) return std::nullopt;
    const double growth = doublings_for(raman.duration / grid_.window), longer = std::min(growth, 8.0);
    const std::vector<double> power = input_.power();
    const auto response_on = [&](const TimeGrid& grid) {
        const cpu::Fourier fourier(grid.points);
        Numbers values =
            to_modes(resized(Numbers(power.begin(), power.end()), power.size(), grid.points), fourier, grid.points);
        const auto [isotropic, anisotropic] = raman.parts(grid);
        for (std::size_t mode = 0; mode < grid.points; ++mode) values[mode] *= isotropic[mode] + anisotropic[mode];
        return to_samples(std::move(values), fourier, grid.points);
    };
    const Numbers own = response_on(grid_), unwrapped = response_on({static_cast<std::size_t>(longer) * grid_.points,
                                                                     longer * grid_.window, grid_.centre});
    double error = 0, all = 0;
    for (std::size_t j = 0; j < power.size(); ++j) {
        error += power[j] * std::norm(own[j] - unwrapped[j + (unwrapped.size() - own.size()) / 2]);
        all += power[j];
    }
    const double phase = std::sqrt(error / all) * raman.fraction * input_.concentration * element.length *
                         std::abs(Profiles(element.medium->gamma).integral(0, 0, 1));
    if (!(phase > max_phase)) return std::nullopt;
    return GridOverflow{Axis::time, edge_stop_fraction * squared(phase / max_phase),
                        fmt::format("{}: the delayed response lasts {}, and its tail wraps round, by up to {:.2g} rad",
                                    element.label, format_quantity(raman.duration, "s"), phase),
                        growth};
}

std::vector<GridOverflow> InputCheck::overflows(double limit) const {
    std::vector<GridOverflow> all;
    if (grid_.points == 1) return all;
    for (std::size_t k = 0; k < setup_.sources.size(); ++k) {
        for (std::optional<GridOverflow> overflow : {in_frequency(k, limit), in_time(k, limit), walking_off(k)}) {
            if (!overflow) continue;
            overflow->cause.insert(0, setup_.sources[k].place.key + ": ");
            all.push_back(std::move(*overflow));
        }
    }
    for (const Element& element : setup_.chain) {
        if (const auto overflow = element.medium ? wrapped_response(element) : std::nullopt) all.push_back(*overflow);
    }
    std::ranges::stable_sort(all, std::greater(), &GridOverflow::size);
    return all;
}

std::optional<Violation> misplaced_lines(const Setup& setup, const TimeGrid& grid) {
    std::vector<const Source*> lines;
    for (const Source& source : setup.sources) {
        if (source.shape == Form::cw) lines.push_back(&source);
    }
    struct Pair {
        double error = 0;
        const Source *first = nullptr, *second = nullptr;
    };
    const auto worst_in = [&](double window) {
        const auto bin_of = [&](const Source* line) { return (line->omega - grid.centre) * window / (2 * pi); };
        Pair worst;
        for (const Source* first : lines) {
            for (const Source* second : lines) {
                if (!(first->omega > second->omega * (1 + 1e-14))) continue;
                const double error = std::abs(
                    (std::round(bin_of(first)) - std::round(bin_of(second))) / (bin_of(first) - bin_of(second)) - 1);
                if (error > worst.error) worst = {error, first, second};
            }
        }
        return worst;
    };
    constexpr double max_error = 0.005;
    const Pair worst = worst_in(grid.window);
    if (worst.error <= max_error) return std::nullopt;
    const double beat = 2 * pi / (worst.first->omega - worst.second->omega);
    double window = std::ceil(grid.window / beat) * beat;
    while (worst_in(window).error > max_error) window += std::ceil(window / beat / 64) * beat;
    Violation violation{
        Check::resolution,
        "setup.grid.window",
        fmt::format("{} and {} beat every {}, and the window holds {:.3g} of those periods", worst.first->place.key,
                    worst.second->place.key, format_quantity(beat, "s"), grid.window / beat),
        fmt::format("Give a window of whole periods, such as {:.9g} s.", window),
        {number_edit("setup.grid.window", window)},
        worst.error};
    if (setup.points && (window > 1.05 * grid.window || grid.points == 1))
        violation.fix.push_back(count_edit(
            "setup.grid.points",
            std::max<std::size_t>(grid.points * static_cast<std::size_t>(doublings_for(window / grid.window)), 32)));
    return violation;
}

}  // namespace orrery::pulse
