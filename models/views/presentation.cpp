#include "models/views/presentation.hpp"

#include <algorithm>

#include "compute/base/text.hpp"

namespace orrery {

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

Derived point_table(std::string name, Shape leading, std::size_t columns,
                    std::function<std::vector<double>(const ResultReader&, const std::vector<std::size_t>&)> make) {
    leading.insert(leading.end(), {0, columns});
    return {{std::move(name), ElementType::float64, leading, {}, ""},
            [make = std::move(make), columns](const ResultReader& result, const Slab& slab) {
                std::vector<std::size_t> indices;
                for (const Slice& slice : std::span(slab).first(slab.size() - 2)) indices.push_back(slice.first);
                return rows_within(make(result, indices), columns, slab);
            }};
}

}  // namespace orrery
