#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace orrery {

/// A row of a text table. Its fields are trimmed and unquoted.
struct Row {
    std::size_t line = 0;  ///< From 1.
    std::string_view text;
    std::vector<std::string_view> fields;
    bool is_comment = false;  ///< A comment is not split into fields.

    /// The number of fields, not counting empty ones at the end.
    [[nodiscard]] std::size_t used() const {
        std::size_t count = fields.size();
        while (count > 0 && fields[count - 1].empty()) --count;
        return count;
    }
};

/// Splits text into rows and fields, with quotes as in RFC 4180.
class RowReader {
public:
    /// A separator that makes each line one field.
    static constexpr char no_separator = '\n';

    /// A space as separator stands for runs of spaces and tabs.
    RowReader(std::string_view text, char separator, std::size_t first_line = 1,
              std::string_view comment_characters = "")
        : rest_(text), comment_characters_(comment_characters), separator_(separator), line_(first_line) {}

    /// Returns false at the end of the text. Throws InputError if a line is too long.
    bool next(Row& row);

    /// The text from the next row on.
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

    std::string_view rest_, comment_characters_;
    char separator_;
    std::size_t line_;
};

/// Replaces each "" with one quote.
std::string text_of(std::string_view field);

}  // namespace orrery
