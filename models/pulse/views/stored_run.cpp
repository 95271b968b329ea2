#include "models/pulse/views/stored_run.hpp"

#include <algorithm>

namespace orrery::pulse {
namespace {

/// For each index along one dimension, the maximum over a sample of rows, each normalised to its peak.
std::vector<double> reach_along(const ResultReader& result, const std::string& dataset, std::size_t from_last) {
    constexpr std::size_t max_sampled_rows = 12;
    const Shape shape = result.shape(dataset);
    const std::size_t extent = shape[shape.size() - 1 - from_last], stride = from_last == 0 ? 1 : shape.back(),
                      sampled_rows = std::min(shape[0], max_sampled_rows);
    std::vector<double> reach(extent);
    for (std::size_t sample = 0; sample < sampled_rows; ++sample) {
        Slab slab = whole(shape);
        slab[0] = {sample * (shape[0] - 1) / std::max<std::size_t>(sampled_rows - 1, 1)};
        const Array row = result.read(dataset, slab);
        std::vector<double> values(row.size());
        for (std::size_t k = 0; k < values.size(); ++k)
            values[k] = is_complex(row.element) ? std::norm(row[k]) : row[k].real();
        const double peak = std::ranges::max(values);
        for (std::size_t k = 0; k < values.size(); ++k)
            reach[k / stride % extent] = std::max(reach[k / stride % extent], values[k] / peak);
    }
    return reach;
}

/// For each radius, the highest density in any row, normalised to the overall peak.
std::vector<double> reach_of_plasma(const ResultReader& result) {
    const std::vector<double> density = values_of(result, "electron_density");
    std::vector<double> reach(result.shape("electron_density").back());
    const double peak = density.empty() ? 0 : std::ranges::max(density);
    for (std::size_t k = 0; k < density.size() && peak > 0; ++k)
        reach[k % reach.size()] = std::max(reach[k % reach.size()], density[k] / peak);
    return reach;
}

/// The bins from the longest wavelength of any element's band to the shortest.
std::optional<Slice> part_in_bands(const ResultReader& result) {
    std::vector<double> ends = values_of(result, "band");
    std::erase_if(ends, [](double end) { return std::isnan(end); });
    if (ends.empty()) return std::nullopt;
    const std::vector<double> frequencies = values_of(result, "frequency");
    const auto first = std::ranges::lower_bound(frequencies, light_speed / std::ranges::max(ends)),
               end = std::ranges::upper_bound(frequencies, light_speed / std::ranges::min(ends));
    if (first >= end) return std::nullopt;
    return Slice{static_cast<std::size_t>(first - frequencies.begin()), static_cast<std::size_t>(end - first)};
}

}  // namespace

StoredRun::StoredRun(const std::vector<Dataset>& stored) {
    for (const Dataset& dataset : stored) shapes[dataset.name] = dataset.shape;
    const auto rank = [&](const char* name) { return has(name) ? shapes.at(name).size() : 0; };
    const std::size_t plane = rank("r") + rank("x") + rank("y");
    if (rank("field") != 3 || rank("steps") != 2 || rank("dispersion") != 2 || count_of(shapes.at("field")) == 0 ||
        shapes["spectrum"] != shapes.at("field") ||
        (has("electron_density") && rank("electron_density") != 1 + plane) ||
        (plane > 0 &&
         (rank("beam_field") != 3 + plane || rank("fluence") != 1 + plane || shapes["power"] != shapes.at("field"))))
        throw InputError("its datasets are not those of a pulse", "Run the project again.");
    std::tie(rows, components, times) = std::tuple(shapes.at("field")[0], shapes.at("field")[1], shapes.at("field")[2]);
    elements = shapes.at("steps")[0];
}

std::optional<Slice> occupied_range(const ResultReader& result, const std::string& axis) {
    if (axis == "band_frequency") return part_in_bands(result);
    std::vector<double> reach;
    if (axis == "time") reach = reach_along(result, result.find("power") != nullptr ? "power" : "field", 0);
    if (axis == "frequency") reach = reach_along(result, "spectrum", 0);
    if (axis == "x" || axis == "y" || axis == "r" || axis == "mirrored_r")
        reach = reach_along(result, "fluence", axis == "y" ? 1 : 0);
    if (axis == "plasma_r") reach = reach_of_plasma(result);
    if (axis == "mirrored_r" || axis == "plasma_r") {
        const std::vector<double> outwards = reach;
        reach.insert(reach.begin(), outwards.rbegin(), outwards.rend());
    }
    const auto is_lit = [](double fraction) { return fraction > 1e-4; };
    if (std::ranges::none_of(reach, is_lit)) return std::nullopt;
    auto first = static_cast<std::size_t>(std::ranges::find_if(reach, is_lit) - reach.begin());
    auto end = static_cast<std::size_t>(reach.rend() - std::find_if(reach.rbegin(), reach.rend(), is_lit));
    const std::size_t margin = (end - first) / 16 + 2;
    first -= std::min(first, margin);
    end = std::min(end + margin, reach.size());
    if (axis == "frequency") {
        // Towards ω = 0 the wavelengths grow without bound.
        const std::vector<double> frequencies = to_doubles(result.read(axis, {{0, end}}));
        while (first + 2 < end && frequencies[first] < frequencies[end - 1] / 8) ++first;
    }
    return Slice{first, end - first};
}

std::vector<double> summed(const ResultReader& result, const std::string& dataset, Slab slab, std::size_t place) {
    const std::size_t components = result.shape(dataset)[place], choice = slab[place].first;
    std::vector<double> sums(count_of(shape_of(slab)));
    for (std::size_t component = 0; component < components; ++component) {
        if (choice < components && component != choice) continue;
        slab[place] = {component};
        const Array values = result.read(dataset, slab);
        for (std::size_t k = 0; k < sums.size(); ++k)
            sums[k] += is_complex(values.element) ? std::norm(values[k]) : values[k].real();
    }
    return sums;
}

Numbers field_at(const ResultReader& result, std::size_t frame, std::size_t component) {
    const Array row = result.read("field", {{frame}, {component}, {0, result.shape("field")[2]}});
    Numbers values(row.size());
    for (std::size_t j = 0; j < values.size(); ++j) values[j] = row[j];
    return values;
}

}  // namespace orrery::pulse
