#pragma once

#include "app/data/data_source.hpp"
#include "app/data/text/fields.hpp"

namespace orrery {

struct ColumnHead {
    std::string heading;
    std::string unit;  ///< From a row of units or an attribute.
    FieldKind kind = FieldKind::number;

    /// It holds the times of day of the dates before it. Reading either gives their sum.
    bool continues_date = false;
};

struct Pick {
    std::size_t column;
    bool as_labels = false;
    bool is_apart = false;  ///< It is wanted beside the others, and not among them.
};

struct PickedColumn {
    ColumnInfo info;
    bool has_time_stamps = false;
    bool is_time_of_day = false;  ///< All are, and lie within one day.
    std::vector<double> values;   ///< Of one that is apart.
};

struct Picked {
    Array values;  ///< (rows, the picks that are not apart)
    std::vector<PickedColumn> columns;
};

/// A file of any format, seen as named and typed columns.
class SourceTable {
public:
    SourceTable() = default;
    virtual ~SourceTable() = default;
    SourceTable(const SourceTable&) = delete;
    SourceTable& operator=(const SourceTable&) = delete;

    /// Those that are apart come last. Throws InputError.
    virtual Picked read(std::span<const Pick> picks) = 0;

    std::vector<ColumnHead> heads;
    bool has_header = false;
    bool is_one_row = false;
};

/// The columns that the key wants, in its units: (rows, columns), or a vector. Throws InputError.
Array read_wanted(SourceTable& table, const DataSource& source, DataReport& report);

}  // namespace orrery
