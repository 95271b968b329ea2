#pragma once

#include <set>

#include "app/data/source_table.hpp"

namespace orrery {

/// The contents of a binary file: an array of any shape, or records whose fields are the columns of a matrix.
struct StoredTable {
    Array numbers;
    std::vector<std::string> names;  ///< Along the last dimension; may be empty.
    std::vector<std::string> units;  ///< Along the last dimension, or one for all; may be empty.

    std::map<std::size_t, std::vector<std::string>> texts;  ///< The non-numeric columns.
    std::set<std::size_t> dates;                            ///< The columns that hold seconds since 1970.
    bool has_index = false;                                 ///< The first column is a data frame's index.
};

/// Like `read_wanted` for a SourceTable. An array without names and without columns to pick keeps its shape.
Array read_wanted(StoredTable stored, const DataSource& source, DataReport& report);

}  // namespace orrery
