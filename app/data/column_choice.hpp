#pragma once

#include "app/data/source_table.hpp"

namespace orrery {

struct ColumnChoice {
    /// Each column's position, from 0, and its role.
    std::vector<std::pair<std::size_t, WantedColumn>> columns;

    bool is_table = false;    ///< The columns have distinct roles, so a single row stays a row.
    bool lacks_last = false;  ///< The optional last column, which defaults to 0, is absent.
    std::optional<std::size_t> times, row_labels;
};

/// Applies the rules of docs/data.md: use `columns` if given; otherwise skip an index column and match by name, or
/// failing that by position. Throws InputError.
ColumnChoice choose_columns(const SourceTable& table, const DataSource& source, std::vector<std::string>& notes);

/// The column layout that has this many columns, possibly without its optional last one. Null if there is none.
const std::vector<WantedColumn>* form_of_width(const WantedColumns& wanted, std::size_t width);

}  // namespace orrery
