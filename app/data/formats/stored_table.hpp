#pragma once

#include <set>

#include "app/data/source_table.hpp"

namespace orrery {

/// What a binary file holds: an array of any shape, or records, whose fields are the columns of a matrix.
struct StoredTable {
    Array numbers;
    std::vector<std::string> names;  ///< Along the last dimension; may be empty.
    std::vector<std::string> units;  ///< Likewise, or one for all.

    std::map<std::size_t, std::vector<std::string>> texts;  ///< The columns that hold no numbers.
    std::set<std::size_t> dates;                            ///< Those in seconds since 1970.
};

/// As `read_wanted`. An array that has no names, and no columns to pick, keeps its shape.
Array read_wanted(StoredTable stored, const DataSource& source, DataReport& report);

}  // namespace orrery
