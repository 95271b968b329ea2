#include <algorithm>

#include "models/data/spline.hpp"
#include "models/pulse/views/stored_run.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t revolved_points = 65;

/// Intensity over part of the plane and of time: from the solver's live picture if there is one, else from the file.
std::vector<double> intensity(const ResultReader& result, const Indices& index, const Slab& rest) {
    const std::size_t components = result.shape("beam_field")[1];
    const auto picture = result.picture("beam_field");
    if (!picture) return summed(result, "beam_field", within({index[0], index[1]}, rest), 1);
    std::vector<double> sums(count_of(shape_of(rest)));
    for (std::size_t component = 0; component < components; ++component) {
        if (index[1] < components && index[1] != component) continue;
        const Array values = sliced(*picture, within({component}, rest));
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += std::norm(values[k]);
    }
    return sums;
}

/// Mirrors rows of `width` values at each radius about the axis, to span the whole diameter.
std::vector<double> mirrored(const std::vector<double>& values, std::size_t width) {
    std::vector<double> all;
    for (std::size_t first = values.size(); first > 0; first -= width)
        all.insert(all.end(), &values[first - width], &values[first - 1] + 1);
    all.insert(all.end(), values.begin(), values.end());
    return all;
}

/// Throws unless all radii have been written.
std::vector<double> radii_of(const ResultReader& result) {
    return to_doubles(result.read("r", {{0, result.shape("fluence").back()}}));
}

std::vector<double> mirrored_radii(const ResultReader& result, const Indices& /*index*/) {
    std::vector<double> points = mirrored(radii_of(result), 1);
    for (std::size_t k = 0; k < points.size() / 2; ++k) points[k] *= -1;
    return points;
}

std::vector<double> revolved_axis(const ResultReader& result, const Indices& /*index*/ = {}) {
    const std::vector<double> radii = radii_of(result);
    const Slice range = occupied_range(result, "r").value_or(Slice{0, radii.size()});
    std::vector<double> points;
    for (std::size_t k = 0; k < revolved_points; ++k)
        points.push_back(radii.at(range.at(range.count - 1)) * 0.6 * (2 * as_real(k) / (revolved_points - 1) - 1));
    return points;
}

std::vector<double> revolved(const ResultReader& result, const Indices& index, const Slab& rest) {
    const std::vector<double> radii = radii_of(result), points = revolved_axis(result),
                              values = intensity(result, index, {{0, radii.size()}, rest[2]});
    const std::size_t times = rest[2].count;
    std::vector<double> volume;
    for (std::size_t k = 0; k < rest[0].count * rest[1].count; ++k) {
        const double r = std::hypot(points[rest[0].at(k / rest[1].count)], points[rest[1].at(k % rest[1].count)]);
        const std::size_t inner = interval_of(radii, r);
        const double fraction = std::clamp((r - radii[inner]) / (radii[inner + 1] - radii[inner]), 0.0, 1.0);
        for (std::size_t t = 0; t < times; ++t)
            volume.push_back(std::lerp(values[inner * times + t], values[(inner + 1) * times + t], fraction));
    }
    return volume;
}

/// Mirrors a dataset over z and r about the axis.
Derived mirrored_map(const StoredRun& run, const std::string& source, const std::string& axis,
                     const std::string& units) {
    const std::size_t radii = run.shapes.at("r")[0];
    return computed({"mirrored_" + source, ElementType::float64, {run.rows, 2 * radii}, {"z", axis}, units}, 1,
                    [=](const ResultReader& result, const Indices& index) {
                        return mirrored(to_doubles(result.read(source, {{index[0]}, {0, radii}})), 1);
                    });
}

}  // namespace

std::vector<Derived> plasma_datasets(const StoredRun& run) {
    const Shape shape = run.shapes.at("electron_density");
    const auto peak = [plane = whole({shape.begin() + 1, shape.end()})](const ResultReader& result, const Indices& row,
                                                                        const Slab&) {
        return std::vector{std::ranges::max(to_doubles(result.read("electron_density", within(row, plane))))};
    };
    std::vector all{
        computed_in_parts({"peak_electron_density", ElementType::float64, {run.rows}, {"z"}, "1/m³"}, 1, peak)};
    if (!run.has("r")) return all;
    // The same radii, but cropped to the plasma.
    all.push_back(computed({"plasma_r", ElementType::float64, {2 * shape[1]}, {}, "m"}, 0, mirrored_radii));
    all.push_back(mirrored_map(run, "electron_density", "plasma_r", "1/m³"));
    return all;
}

std::vector<Derived> beam_datasets(const StoredRun& run) {
    using enum ElementType;
    const std::size_t entries = run.shapes.at("beam_field")[0];
    const auto of_beam = [&](const std::string& name, Shape plane, std::vector<std::string> scales,
                             const ComputePart& compute) {
        plane.insert(plane.begin(), {entries, run.choices()});
        plane.push_back(run.times);
        scales.insert(scales.begin(), {entries > 1 ? "z" : "", ""});
        scales.emplace_back("time");
        return computed_in_parts({name, float64, plane, scales, "W/m²"}, 2, compute);
    };
    if (!run.has("r"))
        return {of_beam("intensity", {run.shapes.at("y")[0], run.shapes.at("x")[0]}, {"y", "x"}, intensity)};

    const std::size_t radii = run.shapes.at("r")[0];
    const auto across = [radii](const ResultReader& result, const Indices& index, const Slab& rest) {
        const std::size_t times = rest[1].count;
        const Array all({2 * radii, times}, mirrored(intensity(result, index, {{0, radii}, rest[1]}), times));
        return to_doubles(sliced(all, {rest[0], {0, times}}));
    };
    return {computed({"mirrored_r", float64, {2 * radii}, {}, "m"}, 0, mirrored_radii),
            mirrored_map(run, "fluence", "mirrored_r", "J/m²"),
            of_beam("intensity", {2 * radii}, {"mirrored_r"}, across),
            computed({"revolved_x", float64, {revolved_points}, {}, "m"}, 0, revolved_axis),
            computed({"revolved_y", float64, {revolved_points}, {}, "m"}, 0, revolved_axis),
            of_beam("revolved_intensity", {revolved_points, revolved_points}, {"revolved_y", "revolved_x"}, revolved)};
}

}  // namespace orrery::pulse
