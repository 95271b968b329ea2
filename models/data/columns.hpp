#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/data/array.hpp"

/// The columns that a key expects, and the metadata of those that it gets. The reader selects and converts them.
namespace orrery {

struct WantedColumn {
    enum class Type : std::uint8_t {
        number,
        time,   ///< Numbers, or time stamps.
        label,  ///< Whole numbers, or text, which the model gets as numbers from 0 by first appearance.
    };

    std::string name;  ///< If empty, any column that the named ones leave.

    /// The unit of bare numbers, and the one that the model gets. Other units are converted to it. "1" is
    /// dimensionless. If empty, nothing is converted.
    std::string unit;

    Type type = Type::number;
    std::vector<std::string> synonyms;
    bool zero_if_absent = false;  ///< Allowed only for the last column.
};

/// With the type and the synonyms that the name has in docs/data.md.
WantedColumn column_named(const std::string& name, std::string unit = "");

/// All the names and synonyms that `column_named` knows.
const std::vector<std::string>& usual_column_names();

struct WantedColumns {
    /// The accepted lists of columns, the longest first. If empty, a matrix whose columns are all alike.
    std::vector<std::vector<WantedColumn>> forms;

    bool or_matrix = false;  ///< With a single column: also accept a matrix of such columns.

    /// When columns are matched by position, reject any well-known name in the wrong place, not only an expected one.
    bool is_strict = false;

    /// When columns are matched by name, these must not be left unused. Each comes with a hint for the user.
    std::vector<std::pair<WantedColumn, std::string>> not_left_over;

    bool with_times = false;       ///< Also read the table's only other column of time stamps.
    bool with_row_labels = false;  ///< Also read a matrix's index or first text column as row labels.

    /// A group label for each row, from another key. Times of day roll over midnight separately in each group.
    std::shared_ptr<const Array> row_groups;

    [[nodiscard]] bool is_one_column() const { return forms.size() == 1 && forms[0].size() == 1 && !or_matrix; }
};

inline WantedColumns one_column(WantedColumn column = {}) {
    return {{{std::move(column)}}};
}

/// A column as it was read.
struct ColumnInfo {
    std::string name;  ///< Its heading, without the unit.

    /// Empty for bare numbers. If the key declares a unit, the source's unit; otherwise the values' own.
    std::string unit;

    bool is_date = false;  ///< The numbers are seconds since 1970, in UTC.
    bool is_text = false;  ///< The numbers are only codes for the labels.

    std::map<double, std::string> labels;  ///< The original spelling, where it differs from the number.

    [[nodiscard]] std::string label(double number) const;
};

struct DataInfo {
    std::vector<ColumnInfo> columns;  ///< Along the last dimension, or one for a vector. Empty if nothing is known.

    std::vector<std::string> row_labels;  ///< See `with_row_labels`.
    std::vector<double> times;            ///< See `with_times`.
    ColumnInfo of_times;
    std::optional<double> sample_rate;  ///< In Hz, for a sound file.

    /// An empty ColumnInfo if nothing is known of that column.
    [[nodiscard]] const ColumnInfo& column(std::size_t index) const;
};

}  // namespace orrery
