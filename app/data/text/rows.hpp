#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace orrery {

/// A row of a text table. Its fields have neither outer spaces nor quotes.
struct Row {
    std::size_t line = 0;  ///< From 1.
    std::string_view text;
    std::vector<std::string_view> fields;
    bool is_comment = false;  ///< It is then not split.

    /// Less the empty fields at its end.
    [[nodiscard]] std::size_t used() const {
        std::size_t count = fields.size();
        while (count > 0 && fields[count - 1].empty()) --count;
        return count;
    }
};

/// Splits text into rows and fields, with quotes as in RFC 4180.
class RowReader {
public:
    /// As a separator: each line is one field.
    static constexpr char no_separator = '\n';

    /// A space as separator stands for runs of spaces and tabs.
    RowReader(std::string_view text, char separator, std::size_t first_line = 1, std::string_view comment_signs = "")
        : rest_(text), comment_signs_(comment_signs), separator_(separator), line_(first_line) {}

    /// False at the end. Throws InputError if a line is too long.
    bool next(Row& row);

    /// From the next row on.
    [[nodiscard]] std::string_view rest() const { return rest_; }
    [[nodiscard]] std::size_t line() const { return line_; }

    /// The fields of one line.
    static std::vector<std::string_view> fields_of(std::string_view line, char separator);

private:
    /// Returns the length of the row.
    std::size_t split(std::vector<std::string_view>& fields);
    [[nodiscard]] bool is_at_comment() const;
    [[nodiscard]] std::size_t end_of_field(std::size_t from) const;
    [[nodiscard]] std::size_t closing_quote(std::size_t opening) const;
    [[nodiscard]] bool ends_field(char c) const {
        return c == separator_ || c == '\n' || c == '\r' || (separator_ == ' ' && c == '\t');
    }

    std::string_view rest_, comment_signs_;
    char separator_;
    std::size_t line_;
};

/// With "" as one quote.
std::string text_of(std::string_view field);

}  // namespace orrery
