#pragma once

#include "app/data/hdf5.hpp"
#include "app/project/in_memory_arrays.hpp"
#include "app/results/result_reading.hpp"

/// The HDF5 layout of a result's datasets. All functions throw hdf5::Error.
namespace orrery {

/// Creates the file, with space for every dataset of known size and a first block for each open-ended one.
void lay_out(const std::filesystem::path& path, const std::string& project, const std::vector<Dataset>& datasets,
             const Attributes& attributes, const InMemoryArrays& inputs);

/// Allocates the dataset at once, as a sparse hole in the file. An empty name creates an anonymous dataset.
hdf5::Handle make_dataset(hid_t location, const std::string& name, const hdf5::Handle& type, const Shape& shape);

Shape stored_shape(const Dataset& dataset);
hdf5::Handle stored_type(const Dataset& dataset);
Shape with_entries(const Dataset& dataset, std::size_t entries);

/// Sets the attributes of units and columns.
void label(hid_t stored, const Dataset& dataset);

}  // namespace orrery
