#pragma once

#include "app/data/data_source.hpp"

/// Matching column names.
namespace orrery {

/// Normalises a name for loose comparison: case-folded, trimmed, and in one Unicode form.
std::string folded(std::string_view name);

struct NameAndUnit {
    std::string name, unit;
};

/// Splits `range (km)` or `range [km]`, and `range_km` if the suffix has the dimension of `wanted_unit`.
NameAndUnit split_heading(std::string_view heading, const std::string& wanted_unit);

/// Whether the heading is the column's name or a synonym, with or without a unit.
bool is_heading_of(std::string_view heading, const WantedColumn& column);

/// The positions, from 0, of the headings that best match a name: exactly, loosely, or without their units.
std::vector<std::size_t> headings_matching(const std::string& name, const std::vector<std::string>& headings);

/// Whether these headings contain the names in `columns` or, if that is not given, all the columns that the key
/// expects.
bool has_wanted_names(const std::vector<std::string>& headings, const DataSource& source);

}  // namespace orrery
