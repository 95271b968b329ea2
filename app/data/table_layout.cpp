#include "app/data/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "compute/base/text.hpp"

namespace orrery {
namespace {

bool is_value(FieldKind kind) {
    return kind == FieldKind::number || kind == FieldKind::time;
}

/// The first rows of a text under one separator, and the shape that most of them have.
class Sample {
public:
    struct Entry : Row {
        std::vector<FieldKind> kinds;
    };

    Sample(std::string_view text, std::size_t first_line, char own_separator, const DataSource& source)
        : separator(own_separator) {
        for (const Value& column : source.columns) {
            if (const auto* name = column.as<std::string>()) asked_.push_back(folded(*name));
        }
        constexpr std::size_t most_rows = 3000, most_fields = 60'000;
        RowReader reader(text, separator, first_line);
        std::map<std::size_t, std::size_t> votes;
        std::size_t fields = 0;
        for (Entry row; rows.size() < most_rows && (fields < most_fields || rows.size() < 8) && reader.next(row);
             fields += row.fields.size()) {
            if (row.is_comment) comments.push_back(row);
            if (row.used() == 0) continue;
            row.kinds.resize(row.fields.size());
            std::ranges::transform(row.fields, row.kinds.begin(), kind_of);
            // Of equally many rows, the later are the table.
            if (std::ranges::any_of(row.kinds, is_value) && ++votes[row.fields.size()] >= votes[fields_a_row_])
                fields_a_row_ = row.fields.size();
            rows.push_back(row);
        }
        find_kinds();
    }

    /// It has the table's shape, and in each column of numbers or of times such a value, or none.
    [[nodiscard]] bool is_data(const Entry& row) const {
        if (!spans_table(row)) return false;
        for (std::size_t k = 0; k < width; ++k) {
            if (is_value(kinds[k]) && row.kinds[k] != kinds[k] && row.kinds[k] != FieldKind::missing) return false;
        }
        // A title with separators after it has none.
        return has_values(row) || std::ranges::count(row.kinds, FieldKind::text) == 0;
    }

    [[nodiscard]] bool spans_table(const Entry& row) const {
        return row.fields.size() >= width && row.used() <= fields_a_row_;
    }

    /// Or what is meant as one, in a column of such.
    [[nodiscard]] bool has_values(const Entry& row) const {
        for (std::size_t k = 0; k < std::min(width, row.fields.size()); ++k) {
            if (is_value(kinds[k]) &&
                (row.kinds[k] == kinds[k] || (kinds[k] == FieldKind::number && is_misspelt(row, k))))
                return true;
        }
        return false;
    }

    [[nodiscard]] bool has_asked_names(const std::vector<std::string_view>& fields) const {
        const auto has = [&](const std::string& name) {
            return std::ranges::any_of(fields, [&](std::string_view field) { return folded(text_of(field)) == name; });
        };
        return !asked_.empty() && fields.size() >= width && std::ranges::all_of(asked_, has);
    }

    /// The better separator finds the names that are asked for, or else more values, or else less text.
    [[nodiscard]] std::tuple<bool, std::size_t, std::ptrdiff_t> merit() const {
        const auto heads = [&](const Entry& row) {
            return !is_data(row) && spans_table(row) && has_asked_names(row.fields);
        };
        return {values_ > 0 && std::ranges::any_of(rows, heads), values_, -texts_};
    }

    char separator;
    std::vector<Entry> rows, comments;  ///< Less the empty ones.
    std::size_t width = 0;              ///< Less the columns at the end that are always empty.
    std::vector<FieldKind> kinds;

private:
    /// As in "12..5" or "3 V", but not in "1/s" or "2nd lead".
    static bool is_misspelt(const Entry& row, std::size_t k) {
        const std::string_view field = row.fields[k];
        const auto digits = std::ranges::count_if(field, [](char c) { return c >= '0' && c <= '9'; });
        return row.kinds[k] == FieldKind::text && begins_like_number(field) &&
               (2 * digits >= std::ssize(field) || field.find(' ') == field.size() - 2);
    }

    void find_kinds() {
        std::vector<std::array<std::size_t, 4>> counts(fields_a_row_);
        for (const Entry& row : rows) {
            if (row.fields.size() != fields_a_row_ || std::ranges::none_of(row.kinds, is_value)) continue;
            width = std::max(width, row.used());
            for (std::size_t k = 0; k < fields_a_row_; ++k) ++counts[k][static_cast<std::size_t>(row.kinds[k])];
        }
        for (const auto& [texts, missing, numbers, times] : std::span(counts).first(width)) {
            kinds.push_back(std::max(numbers, times) < std::max<std::size_t>(texts, 1)
                                ? FieldKind::text
                                : (times > numbers ? FieldKind::time : FieldKind::number));
            values_ += numbers + times;
            texts_ += static_cast<std::ptrdiff_t>(texts);
        }
    }

    std::vector<std::string> asked_;
    std::size_t fields_a_row_ = 0, values_ = 0;
    std::ptrdiff_t texts_ = 0;
};

Sample best_sample(std::string_view text, std::size_t first_line, std::optional<char> separator,
                   const DataSource& source) {
    Sample best(text, first_line, separator.value_or(RowReader::no_separator), source);
    const std::string_view start = text.substr(0, 1U << 20U);
    for (const char candidate : separator ? std::string_view() : "\t;,| ") {
        const bool is_decimal = candidate == source.decimal && start.find('"') == std::string_view::npos;
        if (is_decimal || start.find(candidate) == std::string_view::npos) continue;
        Sample other(text, first_line, candidate, source);
        // Spaces also stand within fields, as in "2026-12-31 14:00".
        const bool has_clear_separator = best.width > 1 && best.separator != ',';
        const bool is_times_alone =
            best.width == 1 && best.kinds[0] == FieldKind::time && other.rows.front().fields.size() != other.width;
        const bool splits_values = candidate == ' ' && (has_clear_separator || is_times_alone) &&
                                   std::get<0>(other.merit()) <= std::get<0>(best.merit());
        if (other.merit() > best.merit() && !splits_values) best = std::move(other);
    }
    return best;
}

/// Which rows of a sample are the header and the first of the data.
struct Head {
    Head(const Sample& sample, const DataSource& source);

    std::vector<std::string_view> names;
    std::size_t first = 0;  ///< Of the header, or else of the data.
    std::size_t data = 0;

private:
    bool find_by_names(const Sample& sample);
    void find_by_shape(const Sample& sample, const DataSource& source);
    void take(const Sample& sample, std::size_t header);
};

/// Up to two rows of units may follow.
void Head::take(const Sample& sample, std::size_t header) {
    names = sample.rows[header].fields;
    first = header;
    for (data = header + 1; data < std::min(header + 3, sample.rows.size()) && !sample.is_data(sample.rows[data]) &&
                            !sample.has_values(sample.rows[data]);)
        ++data;
}

bool Head::find_by_names(const Sample& sample) {
    std::optional<std::size_t> header;
    for (std::size_t k = 0; k < sample.rows.size() && !(header && sample.is_data(sample.rows[k])); ++k) {
        const bool may_be_header = k == 0 || !sample.is_data(sample.rows[k]) || !sample.is_data(sample.rows[k - 1]);
        if (may_be_header && sample.has_asked_names(sample.rows[k].fields)) header = k;
    }
    // Numbers above it would be lost: it is then a second table, or a header that is repeated.
    const auto above = std::span(sample.rows).first(header.value_or(0));
    if (std::ranges::count_if(
            above, [&](const Sample::Entry& row) { return sample.is_data(row) && is_value(row.kinds[0]); }) > 3)
        return false;
    if (header) take(sample, *header);
    return header.has_value();
}

void Head::find_by_shape(const Sample& sample, const DataSource& source) {
    const auto& rows = sample.rows;
    first = data = static_cast<std::size_t>(
        std::ranges::find_if(rows, [&](const auto& row) { return sample.is_data(row); }) - rows.begin());
    if (data == rows.size() || data == 0) {
        first = data = 0;
        return;
    }
    const Sample::Entry& above = rows[data - 1];
    if (sample.has_values(above) && sample.spans_table(above)) {
        if (source.header == true) return take(sample, data - 1);
        throw InputError(fmt::format("line {}, `{}`, has both text and numbers", above.line, abridged(above.text)),
                         "If it is a row of the table, correct it. If it is the header, set header = true; if a title, "
                         "set `skip_rows`.");
    }
    // A header has something over most columns, and lies right above the data or their units.
    const auto could_head = [&](std::size_t k) {
        const auto named = static_cast<std::size_t>(
            std::ranges::count_if(rows[k].fields, [](std::string_view field) { return !field.empty(); }));
        return rows[k].fields.size() >= sample.width && (2 * named > sample.width || rows[k].fields[0].empty()) &&
               !sample.has_values(rows[k]);
    };
    if (source.header == false || !could_head(data - 1)) return;
    const bool has_units = data > 1 && sample.width > 1 && could_head(data - 2) &&
                           rows[data - 2].line + 1 == above.line && rows[data - 2].used() == sample.width &&
                           rows[data - 2].text.size() >= above.text.size();
    take(sample, data - (has_units ? 2 : 1));
}

Head::Head(const Sample& sample, const DataSource& source) {
    if (source.skip_rows && source.header == false) return;
    if (source.header == true && (source.skip_rows || sample.is_data(sample.rows[0]))) {
        take(sample, 0);
    } else if (source.header == false || !find_by_names(sample)) {
        find_by_shape(sample, source);
    }
    // numpy and gnuplot write the header as a comment.
    for (const Sample::Entry& comment : sample.comments) {
        if (source.header == false || data >= sample.rows.size() || comment.line > sample.rows[data].line ||
            sample.has_asked_names(names))
            continue;
        for (const std::string_view line : {trimmed(comment.text).substr(1), comment.text}) {
            if (const auto fields = RowReader::fields_of(line, sample.separator);
                fields.size() == sample.width && sample.has_asked_names(fields))
                names = fields;
        }
    }
}

/// "12,5" in every row is one column as well as two.
void refuse_if_commas_may_be_decimal(const Sample& sample, const Head& head, const DataSource& source) {
    if (sample.separator != ',' || sample.width != 2 || !head.names.empty() || source.separator || source.decimal)
        return;
    if (!source.one_column && source.columns.empty()) return;
    const auto rows = std::span(sample.rows).subspan(head.data);
    if (!std::ranges::all_of(
            rows, [](const Row& row) { return !begins_like_number(row.text) || parse_number(trimmed(row.text), ','); }))
        return;
    throw InputError(fmt::format("line {}, `{}`, could be two columns or one number with a decimal comma", rows[0].line,
                                 abridged(rows[0].text)),
                     R"(Set decimal = "," for one column, or separator = "," for two.)");
}

ColumnReader::Context context_of(const Sample& sample, const Head& head) {
    ColumnReader::Context context{sample.separator, false, false};
    for (const Sample::Entry& row : std::span(sample.rows).subspan(head.data)) {
        for (std::size_t k = 0; k < row.fields.size(); ++k) {
            if (row.kinds[k] != FieldKind::number) continue;
            context.has_decimal_commas = context.has_decimal_commas || !parse_number(row.fields[k], '.');
            context.has_decimal_points = context.has_decimal_points || !parse_number(row.fields[k], ',');
        }
    }
    return context;
}

void note_skipped(const Sample& sample, const Head& head, DataReport& report) {
    const auto& rows = sample.rows;
    if (head.first > 0)
        report.notes.push_back(fmt::format("skipped the text above line {}, which begins `{}`", rows[head.first].line,
                                           abridged(rows[0].text, 40)));
    for (std::size_t k = head.first + 1; k < head.data; ++k)
        report.notes.push_back(
            fmt::format("skipped line {}, `{}`, as a row of units", rows[k].line, abridged(rows[k].text, 40)));
    if (!sample.comments.empty() && sample.comments[0].line < rows[head.data].line)
        report.notes.emplace_back("skipped the comment lines above the table");
}

}  // namespace

TableLayout::TableLayout(std::string_view text, const DataSource& source, DataReport& report) {
    if (text.starts_with("\uFEFF")) text.remove_prefix(3);
    const char* const end = text.data() + text.size();
    std::optional<char> given_separator = source.separator;
    RowReader lines(text, RowReader::no_separator);
    for (Row line; lines.next(line);) {
        text = {line.text.begin(), end};
        first_line = line.line;
        const bool names_separator = line.line == 1 && line.text.size() <= 7 &&
                                     lower_case(line.text.substr(0, line.text.size() - 1)).find("sep=") <= 1;
        if (names_separator && !given_separator) given_separator = line.text[line.text.find('=') + 1];
        if (!names_separator && line.line > source.skip_rows.value_or(0)) break;
        text = {};
    }

    const Sample sample = best_sample(text, first_line, given_separator, source);
    const auto no_numbers = [] {
        return InputError("there are no numbers in it",
                          "Give a table of numbers, or check `separator` and `skip_rows`.");
    };
    if (sample.width == 0) throw no_numbers();
    const Head head(sample, source);
    if (head.data >= sample.rows.size()) throw no_numbers();

    data = {sample.rows[head.data].text.begin(), end};
    first_line = sample.rows[head.data].line;
    separator = sample.separator;
    for (const std::string_view name : head.names) names.push_back(text_of(name));
    while (names.size() > sample.width && names.back().empty()) names.pop_back();
    width = std::max(sample.width, names.size());
    kinds = sample.kinds;
    kinds.resize(width, FieldKind::missing);
    context = context_of(sample, head);

    note_skipped(sample, head, report);
    report.names = names;
    for (const Row& row :
         std::span(sample.rows).subspan(head.data, std::min(DataReport::rows_shown, sample.rows.size() - head.data))) {
        auto& cells = report.first_rows.emplace_back();
        for (std::size_t k = 0; k < std::min({width, row.fields.size(), DataReport::rows_shown}); ++k)
            cells.push_back(abridged(text_of(row.fields[k])));
    }
    for (std::size_t k = 0; k < width; ++k)
        report.last_numeric_column = kinds[k] == FieldKind::number ? k : report.last_numeric_column;
    refuse_if_commas_may_be_decimal(sample, head, source);
}

}  // namespace orrery
