#include "models/pulse/results/recorder.hpp"

#include "compute/cpu/parallel_copy.hpp"
#include "models/pulse/grid/resampling.hpp"

namespace orrery::pulse {

Recorder::Recorder(const Setup& setup, const Space& space, Precision precision, Sink& sink)
    : setup_(setup),
      space_(space),
      precision_(precision),
      sink_(sink),
      sums_(setup.shots > 1 ? space.samples() : 0),
      squares_(sums_.size()) {}

void Recorder::append_field(const std::string& name, std::size_t entry, const Numbers& values) {
    const std::span reals(reinterpret_cast<const double*>(values.data()), 2 * values.size());
    if (precision_ == Precision::float64) {
        sink_.write(name, entry * values.size(), std::as_bytes(reals));
    } else {
        sink_.write(name, entry * values.size(), rounded_to(precision_, reals));
    }
    sink_.commit(name, entry + 1);
}

const cpu::Fourier& Recorder::fourier() {
    return fourier_ ? *fourier_ : fourier_.emplace(space_.grid.points);
}

const std::vector<double>& Recorder::in_bins(const std::vector<double>& by_mode, double factor) {
    const TimeGrid grid = space_.grid;
    binned_.resize(by_mode.size());
    for (std::size_t first = 0; first < by_mode.size(); first += grid.points) {
        for (std::size_t mode = 0; mode < grid.points; ++mode)
            binned_[first + grid.bin_of(mode)] = factor * by_mode[first + mode];
    }
    return binned_;
}

void Recorder::write_axes(const Figures& figures) {
    const TimeGrid& grid = space_.grid;
    const Plane& plane = space_.plane;
    std::map<std::string, std::vector<double>> axes{{"z", {0}}, {"dispersion_wavelength", figures.wavelengths}};
    auto &times = axes["time"], &frequencies = axes["frequency"], &wavelengths = axes["wavelength"];
    for (std::size_t j = 0; j < grid.points; ++j) {
        const double omega = grid.omega(grid.bin_of(j));
        times.push_back(grid.time(j));
        frequencies.push_back(omega / (2 * pi));
        wavelengths.push_back(omega > 0 ? wavelength_of(omega) : NAN);
    }
    std::vector<std::int64_t> elements{-1};
    for (const Element& element : setup_.chain) {
        elements.resize(elements.size() + element.rows, elements.back() + 1);
        for (std::size_t row = 1; row <= element.rows; ++row)
            axes["z"].push_back(element.z(as_real(row) / as_real(element.rows)));
    }
    if (plane.geometry == Geometry::radial) axes["r"] = plane.r;
    if (plane.geometry == Geometry::cartesian) {
        for (std::size_t column = 0; column < plane.columns; ++column) axes["x"].push_back(plane.x[column]);
        for (std::size_t row = 0; row < plane.rows; ++row) axes["y"].push_back(plane.y[row * plane.columns]);
    }
    for (const auto& [name, values] : axes) sink_.publish(name, values);
    sink_.publish("element", elements);
    sink_.publish("dispersion", figures.dispersion, Figures::curve_points);
    sink_.publish("figures", figures.table, Figures::columns);
    write_field_elements();
}

void Recorder::write_field_elements() {
    std::vector<double> bands, angles, periods;
    const Medium none;
    for (const Element& element : setup_.chain) {
        const Medium& medium = element.medium ? *element.medium : none;
        bands.push_back(medium.band ? wavelength_of(medium.band->high) : NAN);
        bands.push_back(medium.band ? wavelength_of(medium.band->low) : NAN);
        angles.push_back(medium.crystal ? medium.crystal->theta : NAN);
        periods.push_back(medium.crystal ? medium.crystal->poling_period.value_or(NAN) : NAN);
    }
    if (setup_.has(&Medium::band)) sink_.publish("band", bands, 2);
    if (!setup_.has(&Medium::crystal)) return;
    sink_.publish("crystal_theta", angles);
    sink_.publish("poling_period", periods);
}

void Recorder::write_row(std::size_t row, const Snapshot& snapshot, const Peak& pulse_peak, double b_integral) {
    for (const auto& [name, value] : {std::pair{"energy", snapshot.energy},
                                      {"photons", snapshot.photons},
                                      {"peak_power", pulse_peak.peak},
                                      {"fwhm", pulse_peak.width * space_.grid.step()},
                                      {"b_integral", b_integral}})
        sink_.append(name, row, std::vector{value});
    if (space_.plane.exists()) write_beam_row(row, snapshot, pulse_peak.is_interpolated);
    sink_.append("spectrum", row, in_bins(snapshot.mode_energy, space_.grid.window));
    append_field("field", row, snapshot.field);
}

void Recorder::write_beam_row(std::size_t row, const Snapshot& snapshot, bool is_smooth) {
    const Plane& plane = space_.plane;
    const auto mean_of = [&](auto value) {
        double sum = 0;
        for (std::size_t k = 0; k < plane.points(); ++k) sum += value(k) * snapshot.fluence[k] * plane.weight[k];
        return sum;
    };
    const double energy = mean_of([](std::size_t) { return 1; });
    std::vector<double> centre, radius;
    const bool is_radial = plane.geometry == Geometry::radial;
    for (const std::vector<double>* axis : {&plane.x, is_radial ? &plane.x : &plane.y}) {
        centre.push_back(is_radial ? 0 : mean_of([&](std::size_t k) { return (*axis)[k]; }) / energy);
        radius.push_back(std::sqrt((is_radial ? 2 : 4) *
                                   mean_of([&](std::size_t k) { return std::pow((*axis)[k] - centre.back(), 2); }) /
                                   energy));
    }
    sink_.append("power", row, snapshot.power);
    sink_.append("fluence", row, snapshot.fluence);
    sink_.append("beam_centre", row, centre);
    sink_.append("beam_radius", row, radius);
    std::vector<double> on_axis(space_.grid.points);
    for (std::size_t k = 0; k < snapshot.field.size(); ++k) on_axis[k % on_axis.size()] += std::norm(snapshot.field[k]);
    sink_.append(
        "peak_intensity", row,
        std::vector{std::max(snapshot.peak_intensity, is_smooth ? peak_of_field(snapshot.field, on_axis).peak : 0)});
}

void Recorder::write_exit_spectrum(const Snapshot& snapshot) {
    std::vector<double> by_mode = snapshot.total_mode_energy;
    for (std::size_t mode = 0; mode < by_mode.size(); ++mode)
        by_mode[mode] *=
            space_.grid.is_live(mode) ? light_speed / std::pow(wavelength_of(space_.grid.omega(mode)), 2) : 0;
    sink_.publish("exit_spectrum", in_bins(by_mode, space_.grid.window));
}

void Recorder::write_steps(std::size_t index, const StepperState& stepper) {
    sink_.append("steps", index,
                 std::vector{static_cast<std::int64_t>(stepper.accepted), static_cast<std::int64_t>(stepper.rejected)});
}

Array Recorder::beam_field(Engine& engine) const {
    const Plane& plane = space_.plane;
    const std::size_t n = space_.grid.points;
    Array field(complex_element(precision_), plane.geometry == Geometry::radial
                                                 ? Shape{space_.components, plane.columns, n}
                                                 : Shape{space_.components, plane.rows, plane.columns, n});
    engine.read_beam([&](std::size_t first, std::span<const std::byte> values) {
        cpu::parallel_copy(values, &field.bytes[first * bytes_of(field.element)]);
    });
    return field;
}

void Recorder::write_beam_field(std::size_t entry, Engine& engine) {
    engine.read_beam([&](std::size_t first, std::span<const std::byte> values) {
        sink_.write("beam_field", entry * space_.samples() + first, values);
    });
    sink_.commit("beam_field", entry + 1);
}

void Recorder::write_trial(std::size_t shot, Numbers modes) {
    for (std::size_t k = 0; k < modes.size(); ++k) {
        sums_[k] += modes[k] *= std::sqrt(space_.power);
        squares_[k] += std::norm(modes[k]);
    }
    for (std::size_t p = 0; p < space_.components; ++p)
        fourier().inverse(std::span(modes).subspan(p * space_.grid.points, space_.grid.points));
    append_field("trial_field", shot, modes);
    if (shot + 1 == setup_.shots) write_coherence();
}

void Recorder::write_coherence() {
    const double shots = as_real(setup_.shots);
    std::vector<double> coherence(sums_.size());
    double weighted = 0, all = 0;
    for (std::size_t k = 0; k < sums_.size(); ++k) {
        if (squares_[k] > 0) coherence[k] = std::abs(std::norm(sums_[k]) - squares_[k]) / ((shots - 1) * squares_[k]);
        weighted += coherence[k] * squares_[k];
        all += squares_[k];
    }
    const std::size_t modes = sums_.size() / space_.components;
    sink_.publish("coherence", in_bins(coherence, 1), modes);
    sink_.publish("mean_spectrum", in_bins(squares_, space_.grid.window * space_.grid.window / shots), modes);
    sink_.publish("mean_coherence", std::vector{all > 0 ? weighted / all : 0});
}

const std::vector<double>& Recorder::spectrum_of(const Numbers& field) {
    std::vector<double> squares;
    for (const Number value : to_modes(field, fourier(), space_.grid.points)) squares.push_back(std::norm(value));
    return in_bins(squares, squared(space_.grid.window));
}

void Recorder::carry_over(const ReadValues& earlier, const TimeGrid& grid, std::size_t rows, std::size_t elements) {
    const Resampler resampler(grid, space_.grid);
    const std::vector<Dataset> datasets = declare_datasets(setup_, grid, precision_);
    const auto read = [&](const Dataset& dataset, std::size_t entry) {
        Array values(dataset.element, {dataset.entry_size()});
        earlier(dataset, entry * dataset.entry_size(), values.bytes);
        return values;
    };
    const auto complexes = [&](const Dataset& dataset, std::size_t entry) {
        const Array values = widened(read(dataset, entry));
        const auto* first = reinterpret_cast<const Number*>(values.bytes.data());
        return resampler.samples(Numbers(first, first + values.size()));
    };
    // Without a transverse grid the spectrum follows from the field. A beam's spectrum is a sum over the plane.
    const bool derives_spectrum = resampler.changes_window() && !space_.plane.exists();
    for (const Dataset& dataset : datasets) {
        const std::string& name = dataset.name;
        const bool has_rows = !dataset.scales.empty() && dataset.scales[0] == "z" && name != "element";
        for (std::size_t entry = 0; entry < (has_rows ? rows : (name == "steps" ? elements : 0)); ++entry) {
            if (name == "field" || name == "beam_field") {
                const Numbers field = complexes(dataset, entry);
                append_field(name, entry, field);
                if (derives_spectrum) sink_.append("spectrum", entry, spectrum_of(field));
            } else if (name == "power") {
                sink_.append(name, entry, resampler.power(to_doubles(read(dataset, entry))));
            } else if (name != "spectrum") {
                sink_.write(name, entry * dataset.entry_size(), read(dataset, entry).bytes);
                sink_.commit(name, entry + 1);
            } else if (!derives_spectrum) {
                sink_.append(name, entry, resampler.spectrum(to_doubles(read(dataset, entry))));
            }
        }
    }
}

}  // namespace orrery::pulse
