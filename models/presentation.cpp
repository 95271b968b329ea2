#include "models/presentation.hpp"

#include <algorithm>

namespace orrery {

const Dataset& dataset_named(const std::vector<Dataset>& datasets, const std::string& name) {
    const auto found = std::ranges::find(datasets, name, &Dataset::name);
    if (found == datasets.end()) throw InputError("the result lacks `" + name + "`", "Run the project again.");
    return *found;
}

std::vector<double> values_of(const ResultReader& result, const std::string& name) {
    return count_of(result.shape(name)) == 0 ? std::vector<double>() : plane_of(result.read_all(name));
}

Array rows_within(const std::vector<double>& cells, std::size_t columns, const Slab& slab) {
    Shape shape(slab.size() - 2, 1);
    if (count_of(shape_of({slab.begin(), slab.end() - 2})) != 1)
        throw InputError("this is read for one index at a time", "Give the layer an `index`.");
    Slab part(shape.size());
    shape.insert(shape.end(), {cells.size() / columns, columns});
    const Slice& rows = slab[slab.size() - 2];
    part.insert(part.end(), {rows.count == 0 ? Slice{0, cells.size() / columns} : rows, slab.back()});
    if (!lies_within(part, shape)) throw InputError("the run has not come so far", "It is filled as the project runs.");
    return sliced(Array(shape, cells), part);
}

}  // namespace orrery
