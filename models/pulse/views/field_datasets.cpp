#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

using Leading = std::span<const std::size_t>;

/// Re[A exp(−iω₀T)]
Array real_field(const ResultReader& result, Leading index, const Slab& rest) {
    const Array envelope = result.read("field", {{index[0]}, {index[1]}, rest[0]});
    const double omega = 2 * pi * result.read("frequency", {{result.shape("frequency")[0] / 2}})[0].real();
    std::vector<double> values = to_doubles(result.read("time", rest));
    for (std::size_t j = 0; j < values.size(); ++j)
        values[j] = (envelope[j] * std::polar(1.0, -omega * values[j])).real();
    return {shape_of(rest), values};
}

/// The modulus of both components together, or for the second index its negative.
Array envelope(const ResultReader& result, Leading index, const Slab& rest) {
    std::vector<double> values = summed(result, "field", {{index[0]}, {2}, rest[0]}, 1);
    for (double& value : values) value = (index[1] == 0 ? 1 : -1) * std::sqrt(value);
    return {shape_of(rest), values};
}

/// An alias of `source` whose frequency axis is cropped to the band, instead of to the spectrum.
Derived over_band(Dataset dataset, const std::string& source) {
    return {std::move(dataset),
            [source](const ResultReader& result, const Slab& slab) { return result.read(source, slab); }};
}

}  // namespace

std::vector<Derived> field_datasets(const StoredRun& run) {
    using enum ElementType;
    const auto in_time = [&](const std::string& name, std::size_t count, auto block) -> Derived {
        return {{name, float64, {run.rows, count, run.times}, {"z", "", "time"}, run.has("power") ? "√W/m" : "√W"},
                [block](const ResultReader& result, const Slab& slab) {
                    return stacked(float64, slab, 2,
                                   [&](Leading index, const Slab& rest) { return block(result, index, rest); });
                }};
    };
    return {
        in_time("real_field", run.components, real_field), in_time("envelope", 2, envelope),
        over_band({"band_frequency", float64, {run.times}, {}, "Hz"}, "frequency"),
        over_band({"band_wavelength", float64, {run.times}, {"band_frequency"}, "m"}, "wavelength"),
        over_band({"band_density", float64, {run.rows, run.choices(), run.times}, {"z", "", "band_frequency"}, "J/nm"},
                  "spectral_density")};
}

}  // namespace orrery::pulse
