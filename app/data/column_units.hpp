#pragma once

#include "models/data/columns.hpp"
#include "models/settings/units.hpp"

namespace orrery {

/// A project's units, and also their full names, capitals, and brackets around them.
std::optional<Unit> parse_column_unit(std::string_view text);

struct Conversion {
    double factor = 1;
    std::string unit;             ///< As `ColumnInfo` has it.
    std::optional<double> epoch;  ///< Of a unit such as "days since 2026-01-01", in seconds since 1970.
};

/// To the unit that the key wants, from one that the file has. `title` names the column. `is_position` tells of a
/// point's coordinates, where `nm` may mean nautical miles. Throws InputError.
Conversion convert_found_unit(const std::string& found, const WantedColumn& wanted, const std::string& title,
                              bool is_position);

/// The same from one in `units`, which converts to SI where the key wants none.
Conversion convert_given_unit(const std::string& given, const WantedColumn& wanted);

/// Along the last dimension. One factor serves all columns.
void scale_columns(Array& array, const std::vector<double>& factors);

}  // namespace orrery
