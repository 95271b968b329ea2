#pragma once

#include "app/data/text/fields.hpp"
#include "app/data/text/rows.hpp"

namespace orrery {

inline std::string_view comment_signs_of(const DataSource& source) {
    return source.comment ? std::string_view(*source.comment) : "#%";
}

/// The first rows of a text under one separator, and the shape that most of them have.
class TextSample {
public:
    struct Entry : Row {
        Entry() = default;
        explicit Entry(const Row& row);

        std::vector<FieldKind> kinds;
    };

    TextSample(std::string_view text, std::size_t first_line, char own_separator, const DataSource& source);

    /// Under the separator that is given, or else the one that makes the most sense of it.
    static TextSample best(std::string_view text, std::size_t first_line, std::optional<char> separator,
                           const DataSource& source);

    /// It has the table's shape, and in each column of numbers or of times such a value, or none.
    [[nodiscard]] bool is_data(const Entry& row) const;
    [[nodiscard]] bool spans_table(const Entry& row) const;

    /// Or what is meant as one, in a column of such.
    [[nodiscard]] bool has_values(const Entry& row) const;

    /// The fields as the names of the table's columns. Empty if they are too few.
    [[nodiscard]] std::vector<std::string> as_headings(const std::vector<std::string_view>& fields) const;
    [[nodiscard]] bool has_wanted_names(const std::vector<std::string_view>& fields) const;

    char separator;
    std::vector<Entry> rows, comments;  ///< Less the empty ones.
    std::size_t width = 0;              ///< Less the columns at the end that are always empty.
    std::size_t value_width = 0;        ///< Up to the last column of numbers or times.
    std::size_t fields_a_row = 0;
    std::vector<FieldKind> kinds;

private:
    void find_shape();
    void find_kinds();

    /// The better separator finds the names that are wanted, or else more values, or else less text.
    [[nodiscard]] std::tuple<bool, std::size_t, std::ptrdiff_t> merit() const;

    const DataSource* source_;
    std::size_t values_ = 0;
    std::ptrdiff_t texts_ = 0;
    bool has_row_names_ = false;  ///< The first column is quoted or text, as R's `write.table` has it.
};

}  // namespace orrery
