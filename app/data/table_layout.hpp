#pragma once

#include "app/data/column.hpp"
#include "app/data/rows.hpp"

namespace orrery {

/// Where the table lies in a text, as its first rows tell. Reading then holds every row to it.
struct TableLayout {
    /// Throws InputError if there is no table, or if it can be read in two ways.
    TableLayout(std::string_view text, const DataSource& source, DataReport& report);

    std::string_view data;  ///< From the first row of numbers on.
    std::size_t first_line = 1;
    char separator = RowReader::no_separator;
    std::size_t width = 0;
    std::vector<std::string> names;
    std::vector<FieldKind> kinds;  ///< Of most fields in each column.
    ColumnReader::Context context{};
};

/// Their places from 0. A name matches exactly, or else but for case, outer spaces and Unicode form. Throws InputError.
std::vector<std::size_t> wanted_columns(const DataSource& source, const std::vector<std::string>& names,
                                        std::size_t width);

/// A name in the form in which it is compared loosely.
std::string folded(std::string_view name);

}  // namespace orrery
