#pragma once

#include "app/data/text/column.hpp"
#include "app/data/text/rows.hpp"

namespace orrery {

/// Where the table lies in a text, as its first rows tell. Reading then holds every row to it.
struct TableLayout {
    /// Throws InputError if there is no table, or if it can be read in two ways.
    TableLayout(std::string_view text, const DataSource& source, DataReport& report);

    std::string_view data;  ///< From below the header, or else the preamble, to the end or the footer.
    std::size_t first_line = 1;
    char separator = RowReader::no_separator;

    std::vector<ColumnHead> heads;
    bool has_header = false, starts_at_header = false;
    std::size_t value_width = 0;  ///< Up to the last column of numbers or times. Rows may lack those after it.
    bool is_one_row = false;
    double bytes_a_row = 1;
    ColumnReader::Context context{};
};

}  // namespace orrery
