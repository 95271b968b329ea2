#pragma once

#include "app/data/text/fields.hpp"
#include "app/data/text/rows.hpp"

namespace orrery {

inline std::string_view comment_characters_of(const DataSource& source) {
    return source.comment ? std::string_view(*source.comment) : "#%";
}

/// The first rows of a text, split at one separator, and the shape that most of them have.
class TextSample {
public:
    struct Entry : Row {
        Entry() = default;
        explicit Entry(const Row& row);

        std::vector<FieldKind> kinds;
    };

    TextSample(std::string_view text, std::size_t first_line, char own_separator, const DataSource& source);

    /// Uses the given separator, or else the one with the best score.
    static TextSample best(std::string_view text, std::size_t first_line, std::optional<char> separator,
                           const DataSource& source);

    /// Whether the row has the table's shape, and each numeric or time column holds a matching value or a gap.
    [[nodiscard]] bool is_data(const Entry& row) const;
    [[nodiscard]] bool spans_table(const Entry& row) const;

    /// Whether a numeric or time column holds a value, possibly a malformed one.
    [[nodiscard]] bool has_values(const Entry& row) const;

    /// The fields as column names. Empty if there are too few.
    [[nodiscard]] std::vector<std::string> as_headings(const std::vector<std::string_view>& fields) const;
    [[nodiscard]] bool has_wanted_names(const std::vector<std::string_view>& fields) const;

    char separator;
    std::vector<Entry> rows, comments;  ///< Without empty rows.
    std::size_t width = 0;              ///< Not counting trailing columns that are always empty.
    std::size_t value_width = 0;        ///< Columns up to the last numeric or time column.
    std::size_t fields_per_row = 0;
    std::vector<FieldKind> kinds;

private:
    void find_shape();
    void find_kinds();

    /// Ranks separators: first by finding the wanted names, then by more values, then by less text.
    [[nodiscard]] std::tuple<bool, std::size_t, std::ptrdiff_t> score() const;

    const DataSource* source_;
    std::size_t values_ = 0;
    std::ptrdiff_t texts_ = 0;
    bool has_row_names_ = false;  ///< The first column is quoted or text, as written by R's `write.table`.
};

}  // namespace orrery
