#pragma once

#include "app/data/formats/stored_table.hpp"

/// What makes a matrix in memory a table: the JSON of `orrery_project_bind_table`. A result stores it beside the
/// matrix.
namespace orrery {

/// Follows the name of the matrix's dataset.
constexpr std::string_view columns_suffix = ".columns";

/// Gives the matrix its names, dates and texts. Throws InputError.
void describe_columns(StoredTable& table, const std::string& json);

/// Removes the first column of a table that `has_index`, unless the key has a use for it.
void drop_unwanted_index(StoredTable& table, const WantedColumns& wanted);

}  // namespace orrery
