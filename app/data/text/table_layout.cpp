#include "app/data/text/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/data/text/table_head.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Entry = TextSample::Entry;

/// Trailing empty lines are not counted.
std::string_view without_last_lines(std::string_view text, std::size_t lines) {
    if (lines > 0) text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    for (; lines > 0 && !text.empty(); --lines) {
        const std::size_t end = text.find_last_of("\r\n");
        text = text.substr(0, end == std::string_view::npos ? 0 : end);
        if (text.ends_with('\r')) text.remove_suffix(1);
    }
    return text;
}

/// "12,5" in every row could be one column or two.
void refuse_if_commas_may_be_decimal(const TextSample& sample, const TableHead& head, const DataSource& source) {
    if (sample.separator != ',' || sample.width != 2 || !head.names.empty() || source.separator || source.decimal)
        return;
    if (!source.wanted.is_one_column() && source.columns.empty()) return;
    const auto rows = std::span(sample.rows).subspan(head.data);
    if (!std::ranges::all_of(rows, [](const Row& row) {
            return begins_like_number(row.text) ? parse_number(trimmed(row.text), ',').has_value() : row.used() < 2;
        }))
        return;
    throw InputError(fmt::format("line {}, `{}`, could be two columns or one number with a decimal comma", rows[0].line,
                                 abridged(rows[0].text)),
                     R"(Set decimal = "," for one column, or separator = "," for two.)");
}

ColumnReader::Context context_of(const TextSample& sample, const TableHead& head) {
    ColumnReader::Context context{sample.separator};
    for (const Entry& row : std::span(sample.rows).subspan(head.data)) {
        for (std::size_t k = 0; k < row.fields.size(); ++k) {
            if (row.kinds[k] != FieldKind::number) continue;
            const bool with_point = parse_number(row.fields[k], '.').has_value(),
                       with_comma = parse_number(row.fields[k], ',').has_value();
            context.has_decimal_commas = context.has_decimal_commas || (with_comma && !with_point);
            context.has_decimal_points = context.has_decimal_points || (with_point && !with_comma);
        }
    }
    return context;
}

/// Whether this column has times of day and the previous one has only dates.
bool continues_date(const TextSample& sample, const TableHead& head, std::size_t column) {
    if (column == 0 || sample.kinds[column] != FieldKind::time || sample.kinds[column - 1] != FieldKind::time)
        return false;
    return std::ranges::all_of(std::span(sample.rows).subspan(head.data), [&](const Entry& row) {
        if (row.fields.size() <= column) return true;
        const auto date = parse_time(row.fields[column - 1]), clock = parse_time(row.fields[column]);
        return (!date || (date->has_date && !date->has_clock)) &&
               (!clock || (!clock->has_date && clock->seconds <= 86400));
    });
}

std::vector<ColumnHead> heads_of(const TextSample& sample, const TableHead& head) {
    std::size_t named = head.names.size();
    while (named > sample.width && head.names[named - 1].empty()) --named;
    std::vector<ColumnHead> heads(std::max(sample.width, named), {.kind = FieldKind::missing});
    for (std::size_t k = 0; k < heads.size(); ++k) {
        if (k < named) heads[k].heading = head.names[k];
        if (k < head.units.size()) heads[k].unit = head.units[k];
        if (k >= sample.width) continue;
        heads[k].kind = sample.kinds[k];
        heads[k].continues_date = continues_date(sample, head, k);
    }
    return heads;
}

void report_on(const TextSample& sample, const TableHead& head, std::size_t width, DataReport& report) {
    const auto& rows = sample.rows;
    if (head.first > 0)
        report.notes.push_back(
            fmt::format("skipped the text above line {}, which begins `{}`", rows[head.first].line,
                        abridged(replace_all(std::string(rows[0].text), std::string(1, '\0'), ""), 40)));
    for (std::size_t k = head.first + 1; k < head.data; ++k)
        report.notes.push_back(
            fmt::format("read line {}, `{}`, as a row of units", rows[k].line, abridged(rows[k].text, 40)));
    for (const Row& row :
         std::span(rows).subspan(head.data, std::min(DataReport::rows_shown, rows.size() - head.data))) {
        auto& cells = report.first_rows.emplace_back();
        for (std::size_t k = 0; k < std::min(width, DataReport::rows_shown); ++k)
            cells.push_back(k < row.fields.size() ? abridged(text_of(row.fields[k])) : "");
    }
}

}  // namespace

TableLayout::TableLayout(std::string_view text, const DataSource& source, DataReport& report) {
    if (text.starts_with("\uFEFF")) text.remove_prefix(3);
    text = without_last_lines(text, source.skip_footer.value_or(0));
    const char* const end = text.data() + text.size();
    std::optional<char> given_separator = source.separator;
    RowReader lines(text, RowReader::no_separator);
    for (Row line; lines.next(line);) {
        text = {line.text.begin(), end};
        first_line = line.line;
        const bool names_separator = line.line == 1 && line.text.size() >= 5 && line.text.size() <= 7 &&
                                     lower_case(line.text.substr(0, line.text.size() - 1)).find("sep=") <= 1;
        if (names_separator && !given_separator) given_separator = line.text[line.text.find('=') + 1];
        if (!names_separator && line.line > source.skip_rows.value_or(0)) break;
        text = {};
    }

    const TextSample sample = TextSample::best(text, first_line, given_separator, source);
    const auto no_numbers = [] {
        return InputError("there are no numbers in it",
                          "Give a table of numbers, or check `separator` and `skip_rows`.");
    };
    if (sample.value_width == 0) throw no_numbers();
    const TableHead head(sample, source);
    if (head.data >= sample.rows.size()) throw no_numbers();

    separator = sample.separator;
    data = text;
    if (head.data > 0) {  // Start right below that row: what follows may be gaps, or data that look like comments.
        const Entry& above = sample.rows[head.data - 1];
        RowReader below({above.text.begin(), end}, separator, above.line);
        Row row;
        below.next(row);
        data = below.rest();
        first_line = below.line();
    }
    heads = heads_of(sample, head);
    has_header = !head.names.empty();
    starts_at_header = has_header && !head.is_comment;
    value_width = sample.value_width;
    is_one_row = head.data + 1 == sample.rows.size();
    bytes_per_row = static_cast<double>(sample.rows.back().text.end() - sample.rows[head.data].text.begin() + 1) /
                    static_cast<double>(sample.rows.size() - head.data);
    context = context_of(sample, head);
    report_on(sample, head, heads.size(), report);
    refuse_if_commas_may_be_decimal(sample, head, source);
}

}  // namespace orrery
