#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

/// Re[A exp(−iω₀T)]
std::vector<double> real_field(const ResultReader& result, const Indices& index, const Slab& rest) {
    const Array envelope = result.read("field", {{index[0]}, {index[1]}, rest[0]});
    const double omega = 2 * pi * result.read("frequency", {{result.shape("frequency")[0] / 2}})[0].real();
    std::vector<double> values = to_doubles(result.read("time", rest));
    for (std::size_t j = 0; j < values.size(); ++j)
        values[j] = (envelope[j] * std::polar(1.0, -omega * values[j])).real();
    return values;
}

/// The modulus of both components together, or for the second index its negative.
std::vector<double> envelope(const ResultReader& result, const Indices& index, const Slab& rest) {
    std::vector<double> values = summed(result, "field", {{index[0]}, {2}, rest[0]}, 1);
    for (double& value : values) value = (index[1] == 0 ? 1 : -1) * std::sqrt(value);
    return values;
}

/// An alias of `source` whose frequency axis is cropped to the band, instead of to the spectrum.
Derived over_band(Dataset dataset, const std::string& source) {
    return {std::move(dataset),
            [source](const ResultReader& result, const Slab& slab) { return result.read(source, slab); }};
}

}  // namespace

std::vector<Derived> field_datasets(const StoredRun& run) {
    using enum ElementType;
    const std::string units = run.has("power") ? "√W/m" : "√W";
    const std::vector<std::string> in_time{"z", "", "time"};
    return {
        computed_in_parts({"real_field", float64, {run.rows, run.components, run.times}, in_time, units}, 2,
                          real_field),
        computed_in_parts({"envelope", float64, {run.rows, 2, run.times}, in_time, units}, 2, envelope),
        over_band({"band_frequency", float64, {run.times}, {}, "Hz"}, "frequency"),
        over_band({"band_wavelength", float64, {run.times}, {"band_frequency"}, "m"}, "wavelength"),
        over_band({"band_density", float64, {run.rows, run.choices(), run.times}, {"z", "", "band_frequency"}, "J/nm"},
                  "spectral_density")};
}

}  // namespace orrery::pulse
