#pragma once

#include "app/data/formats/stored_table.hpp"
#include "app/data/hdf5.hpp"

namespace orrery {

/// Float64, or for a compound of a real and an imaginary part complex128 under the same names. Nothing for other types.
std::optional<hdf5::Handle> numeric_type_for(hid_t stored);

/// A vector of compounds, whose numbers and strings are its columns, or a vector of strings. Throws InputError and
/// hdf5::Error.
StoredTable read_hdf5_records(hid_t dataset);

}  // namespace orrery
