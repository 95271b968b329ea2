#include "app/views/study/sweep_presentation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/study/sweep/padding.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

Slab leading(const Slab& slab, std::size_t dimensions) {
    return {slab.begin(), slab.begin() + static_cast<std::ptrdiff_t>(dimensions)};
}

Derived masked(Dataset dataset, std::size_t dimensions) {
    dataset.scales.resize(dimensions);  // The other scales differ between points.
    return {dataset, [name = dataset.name, dimensions](const ResultReader& result, const Slab& slab) {
                // Read the flags first, so that every point marked done is complete when its values are read.
                const Array done = result.read(study_done, leading(slab, dimensions));
                Array values = result.read_as_stored(name, slab);
                const Array nothing = padding(values.element, {values.size() / std::max<std::size_t>(done.size(), 1)});
                for (std::size_t point = 0; point < done.size(); ++point) {
                    if (done[point] == 0.0)
                        std::ranges::copy(nothing.bytes, values.bytes.data() + point * nothing.bytes.size());
                }
                return values;
            }};
}

/// `column` is the column of `study_shapes` that holds the dataset's first extent.
Derived last_entries(Dataset dataset, std::size_t dimensions, std::size_t column) {
    const std::string name = std::exchange(dataset.name, "last_" + dataset.name);
    dataset.shape.erase(dataset.shape.begin() + static_cast<std::ptrdiff_t>(dimensions));
    dataset.scales.resize(dimensions);
    if (dataset.shape.size() == dimensions) dataset.headings.clear();
    return {dataset,
            [name, dimensions, column, element = dataset.element](const ResultReader& result, const Slab& slab) {
                Slab part = leading(slab, dimensions);
                const Array done = result.read(study_done, part);
                part.push_back({column});
                const Array lengths = result.read_as_stored(study_shapes, part);
                std::map<std::size_t, std::vector<std::size_t>> points_by_length;
                for (std::size_t point = 0; point < done.size(); ++point) {
                    if (done[point] != 0.0 && lengths[point].real() > 0)
                        points_by_length[static_cast<std::size_t>(lengths[point].real())].push_back(point);
                }
                Array last = padding(element, shape_of(slab));
                const std::size_t bytes = last.bytes.size() / std::max<std::size_t>(done.size(), 1);
                part.insert(part.end(), slab.begin() + static_cast<std::ptrdiff_t>(dimensions), slab.end());
                for (const auto& [length, points] : points_by_length) {
                    part[dimensions] = {length - 1};
                    const Array entries = result.read_as_stored(name, part);
                    for (const std::size_t point : points)
                        std::copy_n(entries.bytes.data() + point * bytes, bytes, last.bytes.data() + point * bytes);
                }
                return last;
            }};
}

Derived states(const Dataset& done) {
    return {{.name = "study_state", .shape = done.shape, .scales = done.scales},
            [](const ResultReader& result, const Slab& slab) {
                std::vector<double> state = to_doubles(result.read(study_done, slab));
                Slab starts = slab;
                starts.emplace_back();
                const Array first_words = result.read_as_stored(study_message, starts);
                for (std::size_t point = 0; point < state.size(); ++point) {
                    if (state[point] == 0) state[point] = first_words[point] != 0.0 ? point_failed : std::nan("");
                }
                return Array(shape_of(slab), state);
            }};
}

/// As in "g", or "points[0]".
std::string symbol_for(const std::string& key) {
    const auto parts = split(key, '.');
    const bool is_item = parts.size() > 2 && std::isdigit(static_cast<unsigned char>(parts.back()[0])) != 0;
    return is_item ? fmt::format("{}[{}]", parts[parts.size() - 2], parts.back()) : parts.back();
}

}  // namespace

const Value* axis_in(const Value& tree, std::size_t number) {
    const Value* axes = tree.find(std::vector<std::string>{"study", "axis"});
    return axes != nullptr && axes->as<Value::List>() != nullptr ? axes->find(std::to_string(number)) : axes;
}

std::string key_of_axis(const Value& tree, std::size_t number) {
    const Value* axis = axis_in(tree, number);
    const Value* key = axis != nullptr ? axis->find("key") : nullptr;
    if (key == nullptr || key->as<std::string>() == nullptr)
        throw InputError("the result has an axis that its project lacks", "Run the project again.");
    return std::string(trimmed(*key->as<std::string>()));
}

Presentation present_sweep(const std::vector<Dataset>& stored, const Value& tree) {
    const SweepLayout layout(stored);
    const Dataset& done = dataset_named(layout.stored(), study_done);
    const std::size_t dimensions = done.shape.size();
    Presentation presentation{.derived = {states(done)}, .symbols = {{"study_state", "state"}, {study_point, "point"}}};
    for (std::size_t k = 0; k < layout.axes().size(); ++k)
        presentation.symbols[study_axis(k)] = symbol_for(key_of_axis(tree, k));
    for (std::size_t d = 0; d < dimensions; ++d)
        presentation.selectors.push_back(
            {.name = fmt::format("axis_{}", d), .count = done.shape[d], .axes = {done.scales[d]}});
    std::size_t column = 0;
    for (const Dataset& own : layout.own()) {
        const Dataset& dataset = dataset_named(layout.stored(), own.name);
        if (count_of(dataset.shape) > 0 && !holds_text(dataset)) {
            presentation.derived.push_back(masked(dataset, dimensions));
            if (!own.scalar) presentation.derived.push_back(last_entries(dataset, dimensions, column));
        }
        column += own.shape.size();
    }
    return presentation;
}

}  // namespace orrery
