#pragma once

#include "app/data/formats/stored_table.hpp"
#include "app/data/hdf5.hpp"

namespace orrery {

/// The memory type to read into: float64, or complex128 with the same member names for a compound of a real and an
/// imaginary part. Empty for other types.
std::optional<hdf5::Handle> numeric_type_for(hid_t stored);

/// Reads a vector of compounds, whose numeric and string members become columns, or a vector of strings. Throws
/// InputError and hdf5::Error.
StoredTable read_hdf5_records(hid_t dataset);

}  // namespace orrery
