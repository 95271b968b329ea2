#pragma once

#include "app/data/hdf5.hpp"
#include "app/project/held_arrays.hpp"
#include "app/results/result_reading.hpp"

/// How a result's datasets stand in HDF5. All throw hdf5::Error.
namespace orrery {

/// Makes the file, with room for every dataset of known size and a first block for each of the others.
void lay_out(const std::filesystem::path& path, const std::string& project, const std::vector<Dataset>& datasets,
             const Attributes& attributes, const HeldArrays& inputs);

/// Its place in the file is fixed at once, and left as a hole until it is written. With no name nothing links to it.
hdf5::Handle make_dataset(hid_t location, const std::string& name, const hdf5::Handle& type, const Shape& shape);

Shape stored_shape(const Dataset& dataset);
hdf5::Handle stored_type(const Dataset& dataset);
Shape with_entries(const Dataset& dataset, std::size_t entries);

/// Sets the attributes of units and columns.
void label(hid_t stored, const Dataset& dataset);

}  // namespace orrery
