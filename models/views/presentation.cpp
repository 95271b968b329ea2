#include "models/views/presentation.hpp"

#include <algorithm>

#include "compute/base/text.hpp"

namespace orrery {

void Presentation::add(std::string page, std::vector<double> cell, View view) {
    view.page = std::move(page);
    view.cell = std::move(cell);
    views.push_back(std::move(view));
}

const Dataset& dataset_named(const std::vector<Dataset>& datasets, const std::string& name) {
    const auto found = std::ranges::find(datasets, name, &Dataset::name);
    if (found == datasets.end()) throw InputError("the result lacks `" + name + "`", "Run the project again.");
    return *found;
}

bool has_dataset(const std::vector<Dataset>& datasets, const std::string& name) {
    return std::ranges::count(datasets, name, &Dataset::name) > 0;
}

std::string choice_in(const Value& setup, const std::vector<std::string>& path, const std::string& otherwise) {
    const Value* found = setup.find(path);
    return found != nullptr && found->as<std::string>() != nullptr ? lower_case(trimmed(*found->as<std::string>()))
                                                                   : otherwise;
}

std::vector<double> values_of(const ResultReader& result, const std::string& name) {
    return count_of(result.shape(name)) == 0 ? std::vector<double>() : to_doubles(result.read_all(name));
}

Array rows_within(const std::vector<double>& cells, std::size_t columns, const Slab& slab) {
    Shape shape(slab.size() - 2, 1);
    if (count_of(shape_of({slab.begin(), slab.end() - 2})) != 1)
        throw InputError("this is read for one index at a time", "Give the layer an `index`.");
    Slab part(shape.size());
    shape.insert(shape.end(), {cells.size() / columns, columns});
    const Slice& rows = slab[slab.size() - 2];
    part.insert(part.end(), {rows.count == 0 ? Slice{0, cells.size() / columns} : rows, slab.back()});
    if (!lies_within(part, shape))
        throw InputError("the run has not reached this point yet", "It is filled as the project runs.");
    return sliced(Array(shape, cells), part);
}

Derived computed(const Dataset& dataset, std::size_t leading, const ComputeAll& compute) {
    const Shape block(dataset.shape.begin() + static_cast<std::ptrdiff_t>(leading), dataset.shape.end());
    return computed_in_parts(dataset, leading, [=](const ResultReader& result, const Indices& at, const Slab& part) {
        return to_doubles(sliced(Array{block, compute(result, at)}, part));
    });
}

Derived computed_in_parts(const Dataset& dataset, std::size_t leading, const ComputePart& compute) {
    return {dataset, [=](const ResultReader& result, const Slab& slab) {
                return stacked(ElementType::float64, slab, leading, [&](const Indices& at, const Slab& part) {
                    return Array(shape_of(part), compute(result, at, part));
                });
            }};
}

Derived point_table(const Dataset& dataset, const ComputeAll& compute) {
    return {dataset, [compute, columns = dataset.shape.back()](const ResultReader& result, const Slab& slab) {
                Indices at;
                for (const Slice& slice : std::span(slab).first(slab.size() - 2)) at.push_back(slice.first);
                return rows_within(compute(result, at), columns, slab);
            }};
}

Derived point_table(std::string name, Shape leading, std::size_t columns, const ComputeAll& compute) {
    leading.insert(leading.end(), {0, columns});
    return point_table({std::move(name), ElementType::float64, leading, {}, ""}, compute);
}

Derived point_table(std::string name, Shape leading, const std::vector<Heading>& columns, const ComputeAll& compute) {
    leading.insert(leading.end(), {0, columns.size()});
    return point_table(Dataset{std::move(name), ElementType::float64, leading}.headed(columns), compute);
}

}  // namespace orrery
