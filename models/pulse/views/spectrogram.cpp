#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t pixels = 256;

/// The sampling of a spectrogram: uniform in T and in λ, over the pulse's extent.
struct Frame {
    explicit Frame(const ResultReader& result) {
        const std::vector<double> all_times = to_doubles(result.read_all("time")),
                                  all_wavelengths = to_doubles(result.read_all("wavelength"));
        const std::size_t n = all_times.size();
        const Slice in_time = occupied_range(result, "time").value_or(Slice{0, n}),
                    in_frequency = occupied_range(result, "frequency").value_or(Slice{n / 2, n / 2});
        const double first = all_times.at(in_time.first), last = all_times.at(in_time.at(in_time.count - 1));
        const double longest = all_wavelengths.at(in_frequency.first),
                     shortest = all_wavelengths.at(in_frequency.at(in_frequency.count - 1));
        step = all_times.at(1) - all_times[0];
        centre = omega_of(all_wavelengths.at(n / 2));
        for (std::size_t k = 0; k < pixels; ++k) {
            times.push_back(std::lerp(first, last, as_real(k) / (pixels - 1)));
            wavelengths.push_back(std::lerp(shortest, longest, as_real(k) / (pixels - 1)));
        }
        // The middle gate blurs both axes alike.
        const double balanced =
            std::sqrt(4 * std::numbers::ln2 * (last - first) / (omega_of(shortest) - omega_of(longest)));
        const bool is_centred = step > 0 && std::max(std::abs(first), std::abs(last)) < step * (as_real(n) / 2 + 0.5);
        if (!is_centred || !std::isfinite(balanced)) throw std::domain_error("these are not a pulse's axes");
        for (std::size_t k = 0; k < gate_count; ++k)
            gates.push_back(std::max(balanced * std::exp2((as_real(k) - as_real(gate_count / 2)) / 2), step));
    }

    double step, centre;
    std::vector<double> times, wavelengths;
    std::vector<double> gates;  ///< The full width at half the maximum of the gate's square.
};

/// Adds |∫ A(T) g(T − τ) exp(iΩT) dT|² at each λ and τ.
void add_spectrogram(const Numbers& field, const Frame& frame, double gate, std::vector<double>& image) {
    const auto n = std::ssize(field), reach = std::min(static_cast<std::ptrdiff_t>(2.5 * gate / frame.step) + 1, n / 2);
    std::vector<double> re(pixels), im(pixels), turn_re, turn_im;
    for (const double wavelength : frame.wavelengths) {
        turn_re.push_back(std::cos((omega_of(wavelength) - frame.centre) * frame.step));
        turn_im.push_back(std::sin((omega_of(wavelength) - frame.centre) * frame.step));
    }
    for (std::size_t column = 0; column < pixels; ++column) {
        const double middle = frame.times[column] / frame.step + as_real(n / 2);
        std::ranges::fill(re, 0);
        std::ranges::fill(im, 0);
        // Horner's rule, from the latest sample back.
        for (std::ptrdiff_t j = std::lround(middle) + reach; j > std::lround(middle) - reach; --j) {
            const Number term = frame.step * std::exp2(-2 * std::pow((as_real(j) - middle) * frame.step / gate, 2)) *
                                field[static_cast<std::size_t>((j + n) % n)];
            for (std::size_t k = 0; k < pixels; ++k)
                std::tie(re[k], im[k]) = std::pair(re[k] * turn_re[k] - im[k] * turn_im[k] + term.real(),
                                                   re[k] * turn_im[k] + im[k] * turn_re[k] + term.imag());
        }
        for (std::size_t k = 0; k < pixels; ++k) image[k * pixels + column] += re[k] * re[k] + im[k] * im[k];
    }
}

Derived axis(const std::string& name, std::size_t count, const std::string& units,
             std::vector<double> Frame::* values) {
    return computed({name, ElementType::float64, {count}, {}, units}, 0,
                    [=](const ResultReader& result, const Indices&) { return Frame(result).*values; });
}

/// At (row, polarisation, gate), normalised to its peak.
std::vector<double> spectrogram(const StoredRun& run, const ResultReader& result, const Indices& index) {
    const Frame frame(result);
    std::vector<double> image(pixels * pixels);
    for (std::size_t component = 0; component < run.components; ++component) {
        if (index[1] == component || index[1] == run.components)
            add_spectrogram(field_at(result, index[0], component), frame, frame.gates[index[2]], image);
    }
    const double peak = std::ranges::max(image);
    for (double& value : image) value /= peak;
    return image;
}

}  // namespace

std::vector<Derived> spectrogram_datasets(const StoredRun& run) {
    const Dataset images{.name = "spectrogram",
                         .shape = {run.rows, run.choices(), gate_count, pixels, pixels},
                         .scales = {"z", "", "gate_width", "spectrogram_wavelength", "spectrogram_time"}};
    return {axis("spectrogram_time", pixels, "s", &Frame::times),
            axis("spectrogram_wavelength", pixels, "m", &Frame::wavelengths),
            axis("gate_width", gate_count, "s", &Frame::gates), computed(images, 3, std::bind_front(spectrogram, run))};
}

}  // namespace orrery::pulse
