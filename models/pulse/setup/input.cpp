#include "models/pulse/setup/input.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "compute/cpu/elementwise.hpp"
#include "compute/cpu/row_transform.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

double squared_norm(const Numbers& values) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                 [](Number value) { return std::norm(value); });
}

Numbers measured_modes(const Source& source, const TimeGrid& grid) {
    Numbers modes(grid.points);
    for (std::size_t mode = 0; mode < grid.points; ++mode)
        modes[mode] = TimeGrid::sign(mode) * measured_at(source, grid.omega(mode));
    return modes;
}

/// The unnormalised envelope, without the carrier.
Numbers shape_of(const Source& source, const TimeGrid& grid) {
    std::vector<double> times;
    for (std::size_t j = 0; j < grid.points; ++j) times.push_back(grid.time(j));
    if (source.shape == Form::formula) return evaluate(source.formula, {times});
    Numbers values(grid.points, 1);
    if (source.shape == Form::field) {
        const Curve& data = *source.data;
        const Spline re(data.x, data.columns[0]), im(data.x, data.columns[1]);
        const double slack = 1e-9 * grid.step();
        std::ranges::transform(times, values.begin(), [&](double t) {
            return t < data.x.front() - slack || t > data.x.back() + slack ? 0 : Number(re(t).value, im(t).value);
        });
    } else if (source.shape != Form::cw) {
        std::ranges::transform(times, values.begin(), [&](double t) {
            const double u = t / source.t0;
            return std::polar(source.shape == Form::sech ? 1 / std::cosh(u) : std::exp(-u * u / 2),
                              -source.chirp * u * u / 2);
        });
    }
    return values;
}

void warn_of_cut_ends(const Source& source, Remarks& remarks) {
    const std::vector<double>& power = source.data->columns[0];
    const double fraction =
        (std::max(power.front(), power.back()) - source.background) / (std::ranges::max(power) - source.background);
    if (fraction <= 3e-3) return;
    remarks.warnings.push_back(
        fmt::format("{}: the spectrum ends at {:.2g} % of its peak, and that edge will ring in time. Raise "
                    "`background`, or measure a wider range",
                    source.place.key, 100 * fraction));
}

/// Standard distributions differ between libraries, so these are built on the engine's raw output, which does not.
class NoiseGenerator {
public:
    NoiseGenerator(std::uint64_t seed, std::uint64_t shot)
        : words_{seed, seed >> 32U, shot, shot >> 32U}, engine_(words_) {}

    Number phase() { return std::polar(1.0, 2 * pi * uniform()); }
    double normal() {
        const double size = std::sqrt(-2 * std::log(1 - uniform()));
        return size * phase().real();
    }

private:
    double uniform() { return as_real(engine_() >> 11U) * 0x1p-53; }

    std::seed_seq words_;
    std::mt19937_64 engine_;
};

Numbers quantum_noise(const Space& space, NoiseGenerator& noise) {
    const Plane& plane = space.plane;
    Numbers modes(space.samples()), photons(plane.points());
    for (std::size_t component = 0; component < space.components; ++component) {
        for (std::size_t mode = 0; mode < space.grid.points; ++mode) {
            if (!space.grid.is_live(mode)) continue;
            const double power = hbar * space.grid.omega(mode) / (space.grid.window * space.power);
            for (std::size_t point = 0; point < photons.size(); ++point)
                photons[point] = std::sqrt(power / plane.weight[point]) * noise.phase();
            plane.to_modes(photons);
            for (std::size_t point = 0; point < photons.size(); ++point)
                modes[space.index(component, point, mode)] = photons[point];
        }
    }
    return modes;
}

}  // namespace

Numbers evaluate(const Complex& formula, const std::vector<std::vector<double>>& leaves) {
    const auto parts = cpu::evaluate_elementwise(std::vector{formula.re, formula.im}, leaves, leaves[0].size());
    Numbers values;
    for (std::size_t k = 0; k < parts[0].size(); ++k) values.emplace_back(parts[0][k], parts[1][k]);
    return values;
}

Number measured_at(const Source& source, double omega) {
    const Curve& data = *source.data;
    const double wavelength = wavelength_of(omega);
    if (std::isnan(wavelength) || wavelength < data.x.front() || wavelength > data.x.back()) return 0;
    return std::polar(wavelength * std::sqrt(std::max(data(wavelength) - source.background, 0.0)),
                      data.columns.size() > 1 ? data(wavelength, 1) : 0);
}

Numbers envelope_of(const Source& source, const TimeGrid& grid) {
    Numbers values = source.shape == Form::spectrum ? measured_modes(source, grid) : shape_of(source, grid);
    if (source.shape == Form::spectrum) cpu::Fourier(grid.points).inverse(values);
    const double sum = squared_norm(values),
                 peak = std::norm(std::ranges::max(values, {}, [](Number value) { return std::norm(value); }));
    if (sum == 0 || !std::isfinite(sum)) return values;
    const double scale =
        std::sqrt(source.energy ? *source.energy / (sum * grid.step()) : source.peak_power.value_or(peak) / peak);
    for (Number& value : values) value *= scale;
    return values;
}

Input::Input(const Setup& setup, const TimeGrid& grid, const Plane& plane)
    : setup_(setup), space_{grid, plane, setup.components, 0} {
    for (const Source& source : setup.sources) {
        space_.power += squared_norm(spectra_.emplace_back(spectrum_of(source)));
        profiles_.push_back(profile_of(source));
    }
    if (setup.has_noise) space_.power += hbar * grid.centre / grid.window * as_real(space_.samples());
}

Numbers Input::spectrum_of(const Source& source) {
    const TimeGrid& grid = space_.grid;
    const auto refuse = [&](const std::string& cause) {
        throw InputError("the pulse has no energy on the grid" + cause,
                         "Check its keys, and `grid.wavelength`, `grid.window` and `grid.points`.", source.place);
    };
    double offset = source.omega - grid.centre;
    const bool is_measured = source.shape == Form::spectrum;
    if (!is_measured && std::abs(offset) > grid.reach()) refuse(", whose frequencies do not reach its carrier");
    if (source.shape == Form::cw) {
        const double bins = offset * grid.window / (2 * pi);
        offset = std::round(bins) * 2 * pi / grid.window;
        if (std::abs(bins - std::round(bins)) > 1e-6)
            remarks.notes.push_back(fmt::format("{}: moved to the nearest bin, {:.9g} nm", source.place.key,
                                                1e9 * wavelength_of(grid.centre + offset)));
    }

    const cpu::Fourier fourier(grid.points);
    Numbers values = envelope_of(source, grid);
    const double sum = squared_norm(values);
    if (!std::isfinite(sum))
        throw InputError("the pulse is not finite at some time", "Keep it finite over the whole window.", source.place);
    if (sum == 0) refuse("");
    if (is_measured) warn_of_cut_ends(source, remarks);
    for (std::size_t j = 0; j < grid.points; ++j)
        values[j] *= std::polar(1 / as_real(grid.points), is_measured ? 0 : -offset * grid.time(j));
    fourier.forward(values);
    for (std::size_t mode = 0; mode < grid.points; ++mode)
        values[mode] *= std::polar(grid.is_live(mode) ? 1.0 : 0.0, source.phase(grid.offset(mode) - offset));
    if (!std::isnormal(squared_norm(values))) refuse("");
    return values;
}

Numbers Input::profile_of(const Source& source) {
    const Plane& plane = space_.plane;
    Numbers values = evaluate(source.beam, {plane.x, plane.y, plane.r});
    const double peak = std::norm(std::ranges::max(values, {}, [](Number value) { return std::norm(value); }));
    plane.to_modes(values);
    const double power = squared_norm(values);
    if (!std::isnormal(power))
        throw InputError(
            std::isfinite(power) ? "the beam's profile has no power on the grid" : "the beam's profile is not finite",
            "Check `waist` or `beam` against [setup.transverse].", source.place);
    for (Number& value : values) value /= std::sqrt(power);
    concentration = std::max(concentration, peak / power);
    return values;
}

ModalField Input::modes(std::uint64_t seed, std::size_t shot) const {
    NoiseGenerator noise(seed, shot);
    ModalField field;
    for (std::size_t k = 0; k < spectra_.size(); ++k) {
        const Source& source = setup_.sources[k];
        const double scale = std::sqrt(std::max(0.0, 1 + source.energy_noise * noise.normal()) / space_.power);
        Numbers spectrum;
        spectrum.reserve(space_.components * space_.grid.points);
        for (std::size_t p = 0; p < space_.components; ++p) {
            for (const Number value : spectra_[k]) spectrum.push_back(scale * source.jones[p] * value);
        }
        field.products.push_back({profiles_[k], std::move(spectrum), source.focus});
    }
    if (setup_.has_noise) field.values = quantum_noise(space_, noise);
    return field;
}

std::vector<double> Input::energies_of(std::size_t pulse) const {
    std::vector<double> energies;
    for (const Number value : spectra_[pulse]) energies.push_back(std::norm(value));
    return energies;
}

double Input::fraction_of(std::size_t pulse) const {
    return squared_norm(spectra_[pulse]) /
           std::transform_reduce(spectra_.begin(), spectra_.end(), 0.0, std::plus(), squared_norm);
}

Numbers Input::fresh_noise(std::uint64_t seed, std::size_t number) const {
    // Shots count up from 0, so these count down from the largest value to stay distinct.
    NoiseGenerator noise(seed, ~std::uint64_t{number});
    return quantum_noise(space_, noise);
}

std::vector<double> Input::power() const {
    const cpu::Fourier fourier(space_.grid.points);
    std::vector<double> sums(space_.grid.points);
    for (std::size_t p = 0; p < space_.components; ++p) {
        Numbers field(sums.size());
        for (std::size_t k = 0; k < spectra_.size(); ++k) {
            for (std::size_t mode = 0; mode < field.size(); ++mode)
                field[mode] += setup_.sources[k].jones[p] * spectra_[k][mode];
        }
        fourier.inverse(field);
        for (std::size_t j = 0; j < field.size(); ++j) sums[j] += std::norm(field[j]);
    }
    return sums;
}

}  // namespace orrery::pulse
