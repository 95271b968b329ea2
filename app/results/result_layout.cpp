#include "app/results/result_layout.hpp"

#include <hdf5_hl.h>

#include "app/data/formats/table_columns.hpp"
#include "app/results/ragged_dataset.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using hdf5::check, hdf5::Handle;

/// In a sweep, an axis is itself multidimensional, which HDF5's dimension scales do not allow. An attribute then names
/// the axes.
void attach_scales(hid_t results, const Dataset& dataset) {
    for (unsigned dimension = 0; dimension < dataset.scales.size(); ++dimension) {
        const std::string& name = dataset.scales[dimension];
        if (name.empty()) continue;
        const Handle scale = hdf5::open_dataset(results, name);
        if (hdf5::shape_of(scale).size() > 1) {
            hdf5::set_attribute(hdf5::open_dataset(results, dataset.name), "axes", dataset.scales);
            continue;
        }
        if (check(H5DSis_scale(scale)) == 0) check(H5DSset_scale(scale, name.c_str()));
        check(H5DSattach_scale(hdf5::open_dataset(results, dataset.name), scale, dimension));
    }
}

}  // namespace

Handle make_dataset(hid_t location, const std::string& name, const Handle& type, const Shape& shape) {
    const Handle properties(H5Pcreate(H5P_DATASET_CREATE)), link(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    check(H5Pset_char_encoding(link, H5T_CSET_UTF8));
    const Handle space = hdf5::space_of(shape);
    if (name.empty()) return Handle(H5Dcreate_anon(location, type, space, properties, H5P_DEFAULT));
    return Handle(H5Dcreate2(location, name.c_str(), type, space, link, properties, H5P_DEFAULT));
}

Shape stored_shape(const Dataset& dataset) {
    if (holds_text(dataset)) return {dataset.shape.begin(), dataset.shape.end() - 1};
    return dataset.scalar ? Shape() : dataset.shape;
}

Handle stored_type(const Dataset& dataset) {
    return holds_text(dataset) ? hdf5::fixed_text_type(dataset.shape.back() * bytes_of(dataset.element))
                               : hdf5::type_of(dataset.element);
}

Shape with_entries(const Dataset& dataset, std::size_t entries) {
    Shape shape = dataset.shape;
    shape[0] = entries;
    return shape;
}

void label(hid_t stored, const Dataset& dataset) {
    hdf5::set_attribute(stored, "units", dataset.units);
    if (dataset.headings.empty()) return;
    std::vector<std::string> names, units;
    for (const Heading& heading : dataset.headings) {
        names.push_back(heading.name);
        units.push_back(heading.units);
    }
    hdf5::set_attribute(stored, "columns", names);
    hdf5::set_attribute(stored, "column_units", units);
}

void lay_out(const fs::path& path, const std::string& project, const std::vector<Dataset>& datasets,
             const Attributes& attributes, const InMemoryArrays& inputs) {
    const Handle file = hdf5::open_file(path, hdf5::Mode::create);
    for_each_attribute(attributes,
                       [&](const char* name, const auto& value) { hdf5::set_attribute(file, name, value); });
    hdf5::write_text(file, "project", project);
    std::string layout;
    for (const Dataset& dataset : datasets) layout += layout_of(dataset);
    hdf5::write_text(file, "layout", layout);
    if (!inputs.by_dataset.empty()) hdf5::make_group(file, std::string(InMemoryArrays::group), 256);
    for (const auto& [name, array] : inputs.by_dataset) {
        const Handle type = hdf5::type_of(array->element);
        check(H5Dwrite(make_dataset(file, name, type, array->shape), type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                       array->bytes.data()));
        if (inputs.columns.contains(name))
            hdf5::write_text(file, name + std::string(columns_suffix), inputs.columns.at(name));
    }
    std::size_t link_bytes = 0;
    for (const Dataset& dataset : datasets) link_bytes += 40 + dataset.name.size();
    const Handle results = hdf5::make_group(file, "results", link_bytes),
                 progress = hdf5::make_group(file, "progress", link_bytes);
    for (const Dataset& dataset : datasets) {
        const std::int64_t none = 0;
        if (dataset.mask.empty()) {
            check(H5Dwrite(make_dataset(progress, dataset.name, hdf5::type_of(ElementType::int64), {}),
                           H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, &none));
        } else {
            check(H5Lcreate_hard(results, dataset.mask.c_str(), progress, dataset.name.c_str(), H5P_DEFAULT,
                                 H5P_DEFAULT));
        }
        if (!dataset.open_ended) {
            label(dataset.row_starts ? make_ragged_dataset(results, dataset)
                                     : make_dataset(results, dataset.name, stored_type(dataset), stored_shape(dataset)),
                  dataset);
            continue;
        }
        if (!hdf5::exists(file, "blocks")) hdf5::make_group(file, "blocks", 256);
        label(make_dataset(hdf5::make_group(file, "blocks/" + dataset.name, 16384), "0", stored_type(dataset),
                           with_entries(dataset, block_entries)),
              dataset);
    }
    for (const Dataset& dataset : datasets) attach_scales(results, dataset);
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
}

}  // namespace orrery
