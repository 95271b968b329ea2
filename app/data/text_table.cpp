#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/data/table_layout.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// One pass over a table's rows.
class Pass {
public:
    Pass(const TableLayout& layout, const std::vector<std::size_t>& wanted, std::vector<ColumnReader>& columns)
        : layout_(layout), wanted_(wanted), columns_(columns) {
        RowReader reader(layout.data, layout.separator, layout.first_line);
        std::size_t comments = 0, empty_rows = 0, gaps = 0;
        for (Row row; reader.next(row);) {
            if (row.used() == 0) {
                ++(row.is_comment ? comments : empty_rows);
            } else if (may_close_table(row) && held_.size() < most_closing_lines) {
                held_.push_back(row);
            } else {
                for (const Row& earlier : std::exchange(held_, {})) take(earlier);
                if (layout.width == 1) numbers.insert(numbers.end(), empty_rows, NAN);
                if (layout.width == 1) gaps += empty_rows;
                empty_rows = 0;
                take(row);
            }
        }
        if (comments > 0) notes.push_back(fmt::format("skipped {} comment lines among the rows", comments));
        if (gaps > 0) notes.push_back(fmt::format("took {} empty rows between the numbers for NaN", gaps));
        if (!held_.empty())
            notes.push_back(
                fmt::format("skipped the closing text from line {}, `{}`", held_[0].line, abridged(held_[0].text, 40)));
    }

    std::vector<double> numbers;
    std::vector<std::string> notes;

private:
    static constexpr std::size_t most_closing_lines = 20;

    /// As "End of data" or "Total, 123" do: it starts with a word where the table has none, or has no value at all.
    [[nodiscard]] bool may_close_table(const Row& row) const {
        const std::string_view first = row.fields[0];
        if (first.empty() || (first[0] >= '0' && first[0] <= '9') || begins_like_number(first) || first[0] == '#')
            return false;
        if (layout_.kinds[0] != FieldKind::text) return kind_of(first) == FieldKind::text;
        return row.used() < layout_.width &&
               std::ranges::all_of(
                   row.fields,
                   [](std::string_view field) { return field.empty() || kind_of(field) == FieldKind::text; }) &&
               (row.fields.size() < layout_.width || first.find(' ') != std::string_view::npos);
    }

    void take(const Row& row) {
        if (row.fields.size() < layout_.width || row.used() > layout_.width) {
            const bool is_short = row.fields.size() < layout_.width;
            throw InputError(
                fmt::format("line {} has {} fields, but the table has {}: `{}`", row.line,
                            is_short ? row.fields.size() : row.used(), layout_.width, abridged(row.text)),
                is_short ? "If it is the last, the file may be cut off: copy it again. Otherwise mend the row, or set "
                           "`separator` or `skip_rows`."
                         : "Quote fields that hold the separator, or set `separator`, `decimal` or `skip_rows`.");
        }
        for (std::size_t k = 0; k < wanted_.size(); ++k)
            numbers.push_back(columns_[k].read(row.fields[wanted_[k]], row.line));
    }

    const TableLayout& layout_;
    const std::vector<std::size_t>& wanted_;
    std::vector<ColumnReader>& columns_;
    std::vector<Row> held_;  ///< They are rows after all if another follows.
};

}  // namespace

Array read_text_table(std::string_view text, const DataSource& source, DataReport& report) {
    const TableLayout layout(text, source, report);
    DataSource chosen = source;
    chosen.one_column =
        source.one_column && (report.first_rows.size() > 1 || !layout.names.empty());  // One row serves as well.
    const auto wanted = wanted_columns(chosen, layout.names, layout.width);
    std::vector<ColumnReader> columns;
    for (const std::size_t column : wanted) columns.emplace_back(column, source, layout.context);

    std::optional<Pass> pass(std::in_place, layout, wanted, columns);
    if (std::ranges::count_if(columns, [](ColumnReader& column) { return column.must_read_again(); }) > 0)
        pass.emplace(layout, wanted, columns);
    if (pass->numbers.empty()) throw InputError("there are no numbers in it", "Give a table of numbers.");
    report.notes.insert(report.notes.end(), pass->notes.begin(), pass->notes.end());
    const std::size_t rows = pass->numbers.size() / wanted.size();
    return {rows == 1 || wanted.size() == 1 ? Shape{pass->numbers.size()} : Shape{rows, wanted.size()}, pass->numbers};
}

}  // namespace orrery
