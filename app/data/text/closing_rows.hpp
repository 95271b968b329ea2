#pragma once

#include "app/data/text/table_layout.hpp"

/// What may stand below a table: text, and totals.
namespace orrery {

/// The numbers of the rows above, in the columns that are read.
struct RowsAbove {
    std::span<const double> numbers;
    std::span<const Pick> picks;  ///< One for each column of `numbers`.
};

/// Whether the row is no data, if no data follow it: it has a label such as `Total`, a word where the table has none,
/// or no value at all.
bool may_close_table(const Row& row, const TableLayout& layout);

/// Of rows that may close it and have nothing below them: a note that they are skipped. Throws InputError if one may be
/// data.
std::string skip_closing_rows(const std::vector<Row>& rows, const TableLayout& layout, const RowsAbove& above);

/// Throws InputError if the last of those rows, which is `last`, has the sum of a column.
void refuse_unlabelled_total(const Row& last, const RowsAbove& all);

}  // namespace orrery
