#include <cmath>
#include <utility>

#include "models/filter/views/stored_run.hpp"

namespace orrery::filter {
namespace {

/// Gathers a part of a dataset of shape (B, T, …) from its rows. Steps that do not exist, or not yet, are NaN.
Array gather_steps(const std::string& name, const ResultReader& result, const Slab& slab) {
    const std::vector<double> owners = to_doubles(result.read_all("row_trajectory"));
    const std::size_t valid = std::min(owners.size(), result.shape(name)[0]);
    const auto place_in = [](const Slice& slice, std::size_t index) {
        const std::size_t place = (index - slice.first) / slice.step;
        return index >= slice.first && (index - slice.first) % slice.step == 0 && place < slice.count ? place
                                                                                                      : SIZE_MAX;
    };
    std::vector<std::size_t> steps_seen(slab[0].count);
    std::vector<std::pair<std::size_t, std::size_t>> rows_and_places;
    for (std::size_t row = 0; row < valid; ++row) {
        const std::size_t b = place_in(slab[0], static_cast<std::size_t>(owners[row]));
        if (const std::size_t k = b == SIZE_MAX ? b : place_in(slab[1], steps_seen[b]++); k != SIZE_MAX)
            rows_and_places.emplace_back(row, b * slab[1].count + k);
    }
    const Shape shape = shape_of(slab);
    std::vector<double> values(count_of(shape), NAN);
    if (rows_and_places.empty()) return {shape, values};

    const std::size_t first = rows_and_places.front().first, width = count_of(std::span(shape).subspan(2));
    Slab stored(slab.begin() + 1, slab.end());
    stored[0] = {first, rows_and_places.back().first + 1 - first};
    const std::vector<double> rows = to_doubles(result.read(name, stored));
    for (const auto& [row, place] : rows_and_places)
        std::copy_n(&rows[(row - first) * width], width, &values[place * width]);
    return {shape, values};
}

}  // namespace

void derive_steps_from_rows(const StoredRun& run, Presentation& shown) {
    for (Dataset dataset : run.datasets) {
        const bool has_rows = dataset.name == "time" || (!dataset.scales.empty() && dataset.scales[0] == "time");
        if (run.suffix.empty() || !has_rows) continue;
        const std::string name = std::exchange(dataset.name, run.by_step(dataset.name));
        dataset.element = ElementType::float64;
        dataset.shape[0] = run.steps;
        dataset.shape.insert(dataset.shape.begin(), run.trajectories);
        dataset.scales = {"", run.axis};
        shown.derived.push_back({dataset, std::bind_front(gather_steps, name)});
    }
}

}  // namespace orrery::filter
