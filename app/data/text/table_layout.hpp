#pragma once

#include "app/data/text/column.hpp"
#include "app/data/text/rows.hpp"

namespace orrery {

/// The position and shape of the table in a text, inferred from its first rows. Every row is checked against it later.
struct TableLayout {
    /// Throws InputError if there is no table, or if its layout is ambiguous.
    TableLayout(std::string_view text, const DataSource& source, DataReport& report);

    std::string_view data;  ///< From below the header or preamble to the footer or the end.
    std::size_t first_line = 1;
    char separator = RowReader::no_separator;

    std::vector<ColumnHead> heads;
    bool has_header = false, starts_at_header = false;
    std::size_t value_width = 0;  ///< Columns up to the last numeric or time column. Rows may omit later ones.
    bool is_one_row = false;
    double bytes_per_row = 1;
    ColumnReader::Context context{};
};

}  // namespace orrery
