#pragma once

#include "app/data/text/table_layout.hpp"

/// Footer rows below a table: text and totals.
namespace orrery {

/// The values of the data rows, in the columns being read.
struct DataRows {
    std::span<const double> numbers;
    std::span<const SelectedColumn> picks;  ///< One for each column of `numbers`.
};

/// Whether the row could be a footer, provided that no data follow: it has a label such as `Total`, text in a numeric
/// column, or no values.
bool may_be_footer(const Row& row, const TableLayout& layout);

/// Returns a note that these trailing rows were skipped. Throws InputError if one of them may be data.
std::string skip_footer_rows(const std::vector<Row>& rows, const TableLayout& layout, const DataRows& above);

/// Throws InputError if `last`, the final row of `all`, holds the sum of a column.
void refuse_unlabelled_total(const Row& last, const DataRows& all);

}  // namespace orrery
