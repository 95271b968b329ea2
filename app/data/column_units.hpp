#pragma once

#include "models/data/columns.hpp"
#include "models/settings/units.hpp"

namespace orrery {

/// Accepts a project's unit syntax, and also full names, capitals and enclosing brackets.
std::optional<Unit> parse_column_unit(std::string_view text);

struct Conversion {
    double factor = 1;
    std::string unit;             ///< As in `ColumnInfo`.
    std::optional<double> epoch;  ///< For a unit such as "days since 2026-01-01": that date, in seconds since 1970.
};

/// The conversion from the file's unit to the key's. `title` names the column in messages. `is_position` is true for a
/// point's coordinates, where `nm` may mean nautical miles. Throws InputError.
Conversion convert_found_unit(const std::string& found, const WantedColumn& wanted, const std::string& title,
                              bool is_position);

/// The conversion from a unit given in `units`. It converts to SI if the key has no unit.
Conversion convert_given_unit(const std::string& given, const WantedColumn& wanted);

/// Scales along the last dimension. A single factor applies to all columns.
void scale_columns(Array& array, const std::vector<double>& factors);

}  // namespace orrery
