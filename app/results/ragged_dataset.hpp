#pragma once

#include "app/data/hdf5.hpp"
#include "models/sink.hpp"

/// Datasets with `Dataset::row_starts`. A file stores them in chunks, and leaves out those that hold only padding.
namespace orrery {

/// Sets all these elements of the dataset to the value of its padding.
void fill_with_padding(const Dataset& dataset, std::span<std::byte> values);

/// Creates all chunks that will be written, so that no later write changes the file's structure.
hdf5::Handle make_ragged_dataset(hid_t location, const Dataset& dataset);

/// Opens it so that writes go straight to the file.
hdf5::Handle open_ragged_dataset(hid_t location, const std::string& path);

/// Writes whole rows. `first` counts elements without the padding.
void write_ragged_rows(hid_t stored, const Dataset& dataset, std::size_t first, std::span<const std::byte> values);

}  // namespace orrery
