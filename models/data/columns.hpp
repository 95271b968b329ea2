#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/data/array.hpp"

/// What a key wants of a table, and what it is told of the one that it gets. The reader does all choosing and
/// converting.
namespace orrery {

struct WantedColumn {
    enum class Type : std::uint8_t {
        number,
        time,   ///< Numbers, or time stamps.
        label,  ///< Whole numbers, or text, which the model gets as numbers from 0 by first appearance.
    };

    std::string name;  ///< Empty: whichever column the named ones leave.

    /// What bare numbers are in, and the model gets. Numbers with another unit are converted to it. "1" is a pure
    /// number. Without one the numbers stay as they are.
    std::string unit;

    Type type = Type::number;
    std::vector<std::string> synonyms;
    bool zero_if_absent = false;  ///< Only for the last.
};

/// With the type and the synonyms that the name has in docs/data.md.
WantedColumn column_named(const std::string& name, std::string unit = "");

/// All the names and synonyms that `column_named` knows.
const std::vector<std::string>& usual_column_names();

struct WantedColumns {
    /// The lists of columns that it takes, the longest first. None: a matrix, whose columns are all alike.
    std::vector<std::vector<WantedColumn>> forms;

    bool or_matrix = false;  ///< Of a single column: failing that a matrix, all of whose columns are like it.

    /// Where position decides, any of the usual names in another's place is refused, and not only a wanted one.
    bool is_strict = false;

    /// Where names decide, these may not be left over. Each comes with what the user is to do about it.
    std::vector<std::pair<WantedColumn, std::string>> not_left_over;

    bool with_times = false;       ///< The table's only other column of time stamps is wanted too.
    bool with_row_labels = false;  ///< And so is the index or the first column of text that a matrix sets aside.

    /// A label for each row, if another key has them. Times of day cross midnight for each label on its own.
    std::shared_ptr<const Array> row_groups;

    [[nodiscard]] bool is_one_column() const { return forms.size() == 1 && forms[0].size() == 1 && !or_matrix; }
};

inline WantedColumns one_column(WantedColumn column = {}) {
    return {{{std::move(column)}}};
}

/// A column as it was read.
struct ColumnInfo {
    std::string name;  ///< Its heading, without the unit.

    /// Empty for bare numbers. Where the key declares a unit, that in which they came; else that in which they are.
    std::string unit;

    bool is_date = false;  ///< The numbers are seconds since 1970, in UTC.
    bool is_text = false;  ///< They only stand for the labels.

    std::map<double, std::string> labels;  ///< As they were written, where that is not just the number.

    [[nodiscard]] std::string label(double number) const;
};

struct DataInfo {
    std::vector<ColumnInfo> columns;  ///< Along the last dimension, or one for a vector. Empty if nothing is known.

    std::vector<std::string> row_labels;  ///< See `with_row_labels`.
    std::vector<double> times;            ///< See `with_times`.
    ColumnInfo of_times;
    std::optional<double> sample_rate;  ///< Of a sound file, in Hz.

    /// A blank one if nothing is known of it.
    [[nodiscard]] const ColumnInfo& column(std::size_t index) const;
};

}  // namespace orrery
