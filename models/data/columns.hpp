#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/data/array.hpp"

/// The columns that a data key expects of a table, and the metadata of those that it gets. The reader selects and
/// converts them.
namespace orrery {

struct WantedColumn {
    enum class Type : std::uint8_t {
        number,
        time,   ///< Numbers, or time stamps.
        label,  ///< Whole numbers, or text, which the model gets as numbers from 0 by first appearance.
    };

    std::string name;  ///< Empty: any column that no named one takes.

    /// The unit that the model gets, and that numbers without one are assumed to have. Others are converted to it. "1"
    /// means dimensionless. If empty, nothing is converted.
    std::string unit;

    Type type = Type::number;
    std::vector<std::string> synonyms;
    bool zero_if_absent = false;  ///< Only for the last column.
};

/// With the type and the synonyms that the name has in docs/data.md.
WantedColumn column_named(const std::string& name, std::string unit = "");

/// All the names and synonyms that `column_named` knows.
const std::vector<std::string>& usual_column_names();

struct WantedColumns {
    /// The accepted lists of columns, longest first. Empty for a matrix, whose columns are all alike.
    std::vector<std::vector<WantedColumn>> forms;

    bool or_matrix = false;  ///< With a single wanted column: a matrix of such columns is accepted too.

    /// When columns are matched by position, refuse any well-known name in the wrong place, not only a wanted one.
    bool is_strict = false;

    /// When columns are matched by name, refuse a table in which one of these is unused. Each has a hint.
    std::vector<std::pair<WantedColumn, std::string>> not_left_over;

    bool with_times = false;       ///< Also read the remaining column of time stamps, if there is exactly one.
    bool with_row_labels = false;  ///< Also read a matrix's row labels: its index or first text column.

    /// A label for each row, if another key has them. Times of day are unwrapped at midnight separately for each label.
    SharedArray row_groups;

    [[nodiscard]] bool is_one_column() const { return forms.size() == 1 && forms[0].size() == 1 && !or_matrix; }
};

inline WantedColumns one_column(WantedColumn column = {}) {
    return {{{std::move(column)}}};
}

/// A column as it was read.
struct ColumnInfo {
    std::string name;  ///< Its heading, without the unit.

    /// The file's unit, or empty if it gave none. The numbers are still in it unless the key declares a unit.
    std::string unit;

    bool is_date = false;  ///< The numbers are seconds since 1970, in UTC.
    bool is_text = false;  ///< The numbers are only codes for the labels.

    std::map<double, std::string> labels;  ///< The original text, where it differs from the number.

    [[nodiscard]] std::string label(double number) const;
};

struct DataInfo {
    std::vector<ColumnInfo> columns;  ///< Along the last dimension, or one for a vector. Empty if nothing is known.

    std::vector<std::string> row_labels;  ///< See `with_row_labels`.
    std::vector<double> times;            ///< See `with_times`.
    ColumnInfo of_times;
    std::optional<double> sample_rate;  ///< In Hz, for a sound file.

    /// Empty if nothing is known about that column.
    [[nodiscard]] const ColumnInfo& column(std::size_t index) const;
};

}  // namespace orrery
