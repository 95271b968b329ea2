#include "compute/cpu/row_transform.hpp"
#include "models/pulse/physics/time_grid.hpp"
#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

/// For a dataset whose last two dimensions are the component, then time or frequency.
Derived chosen_power(Dataset dataset, const std::string& source, bool per_wavelength) {
    return {std::move(dataset), [=](const ResultReader& result, const Slab& slab) {
                const std::vector<double> wavelengths =
                    per_wavelength ? to_doubles(result.read("wavelength", {slab.back()})) : std::vector<double>();
                return stacked(
                    ElementType::float64, slab, slab.size() - 1, [&](const Indices& index, const Slab& rest) {
                        std::vector<double> values = summed(result, source, within(index, rest), index.size() - 1);
                        for (std::size_t k = 0; k < wavelengths.size(); ++k)
                            values[k] *= 1e-9 * light_speed / (wavelengths.at(k) * wavelengths[k]);
                        return Array({values.size()}, values);
                    });
            }};
}

/// NaN where the power is too low for the value to be meaningful.
template <class Value>
std::vector<double> where_significant(const std::vector<double>& power, Value value) {
    const double faint = 1e-3 * std::ranges::max(power);
    std::vector<double> values(power.size());
    for (std::size_t j = 0; j < values.size(); ++j) values[j] = power[j] > faint ? value(j) : NAN;
    return values;
}

double time_step(const ResultReader& result) {
    const Array times = result.read("time", {{0, 2}});
    return (times[1] - times[0]).real();
}

std::vector<double> chirp_row(const ResultReader& result, const Indices& index) {
    const Numbers field = field_at(result, index[0], index[1]);
    const std::size_t n = field.size();
    std::vector<double> power;
    for (const Number value : field) power.push_back(std::norm(value));
    const double step = time_step(result);
    return where_significant(power, [&](std::size_t j) {
        return -std::arg(field[(j + 1) % n] * std::conj(field[j]) + field[j] * std::conj(field[(j + n - 1) % n])) /
               (2 * pi * step);
    });
}

/// Ã, up to a positive factor.
Numbers spectral_amplitudes(Numbers field) {
    cpu::Fourier(field.size()).forward(field);
    const TimeGrid grid{field.size()};
    Numbers bins(field.size());
    for (std::size_t mode = 0; mode < bins.size(); ++mode) bins[grid.bin_of(mode)] = TimeGrid::sign(mode) * field[mode];
    return bins;
}

/// Unwrapped, without the linear term of the pulse's mean delay.
std::vector<double> spectral_phase_row(const ResultReader& result, const Indices& index) {
    const Numbers bins = spectral_amplitudes(field_at(result, index[0], index[1]));
    std::vector<double> power{std::norm(bins[0])}, phase{0};
    Number mean_turn;
    for (std::size_t k = 1; k < bins.size(); ++k) mean_turn += bins[k] * std::conj(bins[k - 1]);
    for (std::size_t k = 1; k < bins.size(); ++k) {
        power.push_back(std::norm(bins[k]));
        phase.push_back(phase.back() +
                        std::arg(bins[k] * std::conj(bins[k - 1]) * std::polar(1.0, -std::arg(mean_turn))));
    }
    const double at_peak = phase[static_cast<std::size_t>(std::ranges::max_element(power) - power.begin())];
    return where_significant(power, [&](std::size_t k) { return phase[k] - at_peak; });
}

std::vector<double> ellipse_row(const ResultReader& result, const Indices& index) {
    const Numbers x = field_at(result, index[0], 0), y = field_at(result, index[0], 1);
    std::vector<double> power;
    for (std::size_t j = 0; j < x.size(); ++j) power.push_back(std::norm(x[j]) + std::norm(y[j]));
    return where_significant(power, [&](std::size_t j) {
        const Number cross = 2.0 * std::conj(x[j]) * y[j];
        return 90 / pi *
               (index[1] == 0 ? std::atan2(cross.real(), std::norm(x[j]) - std::norm(y[j]))
                              : std::asin(std::clamp(cross.imag() / power[j], -1.0, 1.0)));
    });
}

std::vector<double> trial_density(const StoredRun& run, const ResultReader& result, const Indices& index) {
    const std::vector<double> wavelengths = to_doubles(result.read_all("wavelength"));
    const double step = time_step(result);
    std::vector<double> density(run.times);
    for (std::size_t component = 0; component < run.components; ++component) {
        if (index[1] < run.components && index[1] != component) continue;
        const Array row = result.read("trial_field", {{index[0]}, {component}, {0, run.times}});
        Numbers field(run.times);
        for (std::size_t j = 0; j < run.times; ++j) field[j] = step * row[j];
        field = spectral_amplitudes(field);
        for (std::size_t k = 0; k < run.times; ++k)
            density[k] += std::norm(field[k]) * 1e-9 * light_speed / (wavelengths.at(k) * wavelengths[k]);
    }
    return density;
}

/// Where each element begins, and the last one ends.
std::vector<double> element_ends(const ResultReader& result, std::size_t elements) {
    // Both are written in full at the start, but can be read only up to the run's current row.
    const std::vector<double> z = to_doubles(result.read_all("z")),
                              owners = to_doubles(result.read("element", {{0, z.size()}}));
    std::vector<double> ends(elements + 1, NAN);
    for (std::size_t row = 0; row < z.size(); ++row) ends.at(static_cast<std::size_t>(owners[row] + 1)) = z[row];
    return ends;
}

/// A line across a map at each boundary between two elements.
Derived boundaries(const StoredRun& run, const std::string& axis) {
    const auto lines = [=](const ResultReader& result, const Indices&) {
        const Slice range =
            occupied_range(result, axis == "time" ? axis : "frequency").value_or(Slice{run.times / 2, 1});
        const std::vector<double> across = to_doubles(result.read(axis, {range})),
                                  ends = element_ends(result, run.elements);
        std::vector<double> points(6 * run.elements, NAN);
        for (std::size_t k = 1; k < run.elements && !std::isnan(ends[k + 1]); ++k)
            std::ranges::copy(std::array{across.front(), ends[k], across.back(), ends[k]}, &points[6 * k]);
        return points;
    };
    return computed({axis + "_boundaries", ElementType::float64, {3 * run.elements, 2}}, 0, lines);
}

}  // namespace

std::vector<Derived> pulse_datasets(const StoredRun& run) {
    using enum ElementType;
    const Shape chosen{run.rows, run.choices(), run.times}, each{run.rows, run.components, run.times};
    const std::vector<std::string> in_time{"z", "", "time"}, in_frequency{"z", "", "frequency"};
    const auto span = [run](const ResultReader& result, const Indices& element) {
        const std::vector<double> ends = element_ends(result, run.elements);
        const double end = ends.at(element[0] + 1);
        return std::vector{std::isnan(end) ? NAN : ends[element[0]], end};
    };
    std::vector<Derived> all{
        // In the file this dataset is itself a dimension scale, so it cannot have one.
        {{"wavelength", float64, {run.times}, {"frequency"}, "m"},
         [](const ResultReader& result, const Slab& slab) {
             if (result.shape("frequency")[0] == 0) throw NoDataYet("wavelength");
             return result.read_as_stored("wavelength", slab);
         }},
        chosen_power({"shown_power", float64, chosen, in_time, "W"}, run.has("power") ? "power" : "field", false),
        chosen_power({"spectral_density", float64, chosen, in_frequency, "J/nm"}, "spectrum", true),
        {{"shown_dispersion", float64, run.shapes.at("dispersion"), {"", "dispersion_wavelength"}, "ps/nm/km"},
         [](const ResultReader& result, const Slab& slab) {
             std::vector<double> values = to_doubles(result.read("dispersion", slab));
             for (double& value : values) value *= 1e6;
             return Array(shape_of(slab), values);
         }},
        computed({"element_span", float64, {run.elements, 1, 2}, {}, "m"}, 1, span)};
    if (run.times == 1) return all;
    all.insert(all.end(), {computed({"chirp", float64, each, in_time, "Hz"}, 2, chirp_row),
                           computed({"spectral_phase", float64, each, in_frequency, "rad"}, 2, spectral_phase_row),
                           boundaries(run, "time"), boundaries(run, "wavelength")});
    if (run.components == 2) all.push_back(computed({"ellipse", float64, each, in_time, "°"}, 2, ellipse_row));
    if (!run.has("trial_field")) return all;
    const Shape trials{run.shapes.at("trial_field")[0], run.choices(), run.times};
    all.push_back(computed({"trial_density", float64, trials, {"", "", "frequency"}, "J/nm"}, 2,
                           std::bind_front(trial_density, run)));
    all.push_back(chosen_power({"mean_density", float64, {run.choices(), run.times}, {"", "frequency"}, "J/nm"},
                               "mean_spectrum", true));
    return all;
}

}  // namespace orrery::pulse
