#pragma once

#include "app/data/data_source.hpp"
#include "app/data/text/fields.hpp"

namespace orrery {

struct ColumnHead {
    std::string heading;
    std::string unit;  ///< From a row of units or an attribute.
    FieldKind kind = FieldKind::number;

    /// The column holds the times of day for the dates in the previous one. Reading either gives their sum.
    bool continues_date = false;
};

struct SelectedColumn {
    std::size_t column;
    bool as_labels = false;
    bool is_separate = false;  ///< Returned separately, not as a column of the array.
};

struct ColumnValues {
    ColumnInfo info;
    bool has_time_stamps = false;
    bool is_time_of_day = false;  ///< All values are times of day, within one day.
    std::vector<double> values;   ///< Only for a column that is returned separately.
};

struct TableValues {
    Array values;  ///< Shape: (rows, selected columns that are not separate).
    std::vector<ColumnValues> columns;
};

/// A file of any format, as named and typed columns.
class SourceTable {
public:
    SourceTable() = default;
    virtual ~SourceTable() = default;
    SourceTable(const SourceTable&) = delete;
    SourceTable& operator=(const SourceTable&) = delete;

    /// Separate columns must come last in `picks`. Throws InputError.
    virtual TableValues read(std::span<const SelectedColumn> picks) = 0;

    std::vector<ColumnHead> heads;
    bool has_header = false;
    bool is_one_row = false;
};

/// Reads the columns that the key expects, in its units, as (rows, columns) or as a vector. Throws InputError.
Array read_wanted(SourceTable& table, const DataSource& source, DataReport& report);

}  // namespace orrery
