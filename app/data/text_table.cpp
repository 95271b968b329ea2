#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

struct TextLine {
    std::size_t number;
    std::string_view text;
};

/// A spreadsheet's error values start with # too, and their rows must not vanish.
bool is_comment(std::string_view line) {
    constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    return (line[0] == '#' || line[0] == '%') &&
           std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

/// Less the blank ones and comments.
std::vector<TextLine> lines_of(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find('\0') != std::string_view::npos)
        throw InputError("this is not UTF-8 text", "Save it as CSV in UTF-8, not UTF-16.");
    std::vector<TextLine> lines;
    for (std::size_t number = 1; !text.empty(); ++number) {
        const auto end = static_cast<std::size_t>(
            std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
        const std::string_view line = text.substr(0, end), content = trimmed(line);
        if (content.find_first_not_of(",;") != std::string_view::npos && !is_comment(content))
            lines.push_back({number, line});
        text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
    return lines;
}

/// Quotes protect separators. A space as separator stands for any run of them.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
    fields.clear();
    bool quoted = false;
    for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
        if (at < line.size() && line[at] == '"') quoted = !quoted;
        if (at < line.size() && (quoted || line[at] != separator)) continue;
        std::string_view field = trimmed(line.substr(start, at - start));
        const bool padding = field.empty() && separator == ' ';
        if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
            field = trimmed(field.substr(1, field.size() - 2));
        if (!padding) fields.push_back(field);
        start = at + 1;
    }
}

std::optional<double> number_in(std::string_view field) {
    if (field.empty()) return std::nan("");
    if (field.starts_with('+')) field.remove_prefix(1);
    double number = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
    return error == std::errc() && end == field.data() + field.size() ? std::optional(number) : std::nullopt;
}

/// A first row with a misspelt number in it must be refused, not skipped as a header.
bool is_meant_as_number(std::string_view field) {
    if (field.empty()) return false;
    if (field.starts_with("−")) return true;
    const std::size_t digit = field.find_first_not_of("+-.,('");
    return number_in(field) || (digit < field.size() && field[digit] >= '0' && field[digit] <= '9');
}

std::size_t position_of(const Value& column, const std::vector<std::string>& header, std::size_t width) {
    if (const auto* position = column.as<std::int64_t>();
        position != nullptr && *position >= 1 && std::cmp_less_equal(*position, width)) {
        return static_cast<std::size_t>(*position - 1);
    }
    const std::string name = column.as<std::string>() != nullptr ? *column.as<std::string>() : to_toml(column);
    for (const bool exactly : {true, false}) {
        const auto matches = [&](const std::string& title) {
            return exactly ? title == name : lower_case(title) == lower_case(trimmed(name));
        };
        const auto count = std::ranges::count_if(header, matches);
        if (count == 1) return static_cast<std::size_t>(std::ranges::find_if(header, matches) - header.begin());
        if (count > 1)
            throw InputError(fmt::format("two columns are named `{}`", abridged(name)), "Give its position, from 1.");
    }
    throw InputError(
        fmt::format("there is no column `{}`", abridged(name)),
        fmt::format("Give a position from 1 to {}{}.", width,
                    header.empty() ? ""
                                   : ", or one of: " + abridged(joined(header), 400) +
                                         ". The first line is the header: start any title above it with #"));
}

}  // namespace

Array read_text_table(std::string_view text, const DataSource& source) {
    const auto lines = lines_of(text);
    if (lines.empty()) throw InputError("there are no numbers in it", "Give a table of numbers.");
    constexpr std::string_view separators = "\t;,";
    const auto* found =
        std::ranges::find_if(separators, [&](char c) { return lines.back().text.find(c) != std::string_view::npos; });
    const char separator = found == separators.end() ? ' ' : *found;

    std::vector<std::string_view> fields;
    split_fields(lines[0].text, separator, fields);
    while (fields.size() > 1 && fields.back().empty()) fields.pop_back();
    const std::size_t width = fields.size();
    const bool has_header = std::ranges::none_of(fields, is_meant_as_number);
    const auto header =
        has_header ? std::vector<std::string>(fields.begin(), fields.end()) : std::vector<std::string>();

    std::vector<std::size_t> wanted;
    for (const Value& column : source.columns) wanted.push_back(position_of(column, header, width));
    for (std::size_t k = 0; source.columns.empty() && k < width; ++k) wanted.push_back(k);

    std::vector<double> numbers;
    for (const TextLine& line : std::span(lines).subspan(has_header ? 1 : 0)) {
        split_fields(line.text, separator, fields);
        while (fields.size() > width && fields.back().empty()) fields.pop_back();
        if (fields.size() != width) {
            throw InputError(fmt::format("line {} has {} fields, but line {} has {}", line.number, fields.size(),
                                         lines[0].number, width),
                             "Give every row the same length, and start titles and other text with #.");
        }
        for (const std::size_t k : wanted) {
            const auto number = number_in(fields[k]);
            if (!number) {
                throw InputError(
                    fmt::format("line {}, column {}: `{}` is not a number", line.number, k + 1, abridged(fields[k])),
                    "Write plain numbers with a decimal point, such as -1234.5 or 1.5e3, and start other text with #.");
            }
            numbers.push_back(*number);
        }
    }
    if (numbers.empty()) throw InputError("there are no numbers in it", "Give a table of numbers.");
    const std::size_t rows = numbers.size() / wanted.size();
    return {rows == 1 || wanted.size() == 1 ? Shape{numbers.size()} : Shape{rows, wanted.size()}, numbers};
}

}  // namespace orrery
