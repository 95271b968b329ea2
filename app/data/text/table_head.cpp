#include "app/data/text/table_head.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/data/column_units.hpp"
#include "app/data/headings.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Entry = TextSample::Entry;

bool is_unit(std::string_view field) {
    return field.find_first_of("([") == 0 || parse_column_unit(field).has_value();
}

/// If the fields are consecutive integers, returns the first.
std::optional<double> count_from(std::span<const std::string_view> fields) {
    const auto first = fields.empty() ? std::nullopt : parse_number(fields[0], '.');
    for (std::size_t k = 0; k < fields.size() && first; ++k) {
        if (fields[k] != fmt::format("{}", *first + static_cast<double>(k)) ||
            fields[k].find('.') != std::string_view::npos)
            return std::nullopt;
    }
    return first;
}

class HeaderFinder {
public:
    HeaderFinder(const TextSample& sample, const DataSource& source, TableHead& head)
        : sample_(sample), rows_(sample.rows), source_(source), head_(head) {}

    void find() {
        if (source_.skip_rows && source_.header == false) return;
        if (source_.header == true && (source_.skip_rows || sample_.is_data(rows_[0]))) {
            take(0);
        } else if (source_.header == false || !find_by_names()) {
            find_by_shape();
        }
        if (head_.data >= rows_.size()) return;
        if (source_.header != false) find_in_comments();
        if (!source_.header && head_.names.empty()) refuse_ambiguous_header();
        if (!source_.skip_rows) refuse_ambiguous_preamble();
    }

private:
    [[nodiscard]] bool may_be_units(const Entry& row) const {
        if (sample_.has_values(row)) return false;
        // Dashes mean "no unit", unless the rows below use them for gaps.
        const auto is_dashes = [](const Entry& own) {
            return std::ranges::all_of(own.fields,
                                       [](std::string_view field) { return field.empty() || field == "-"; });
        };
        if (sample_.is_data(row))
            return sample_.width > 1 && is_dashes(row) && std::ranges::count_if(rows_, is_dashes) == 1;
        return sample_.width > 1 || is_unit(row.fields[0]);
    }

    /// Takes this row as the header. Up to two rows of units may follow; a recognised unit takes precedence.
    void take(std::size_t header) {
        head_.names = sample_.as_headings(rows_[header].fields);
        if (head_.names.empty()) std::ranges::transform(rows_[header].fields, std::back_inserter(head_.names), text_of);
        head_.first = header;
        for (head_.data = header + 1;
             head_.data < std::min(header + 3, rows_.size()) && may_be_units(rows_[head_.data]); ++head_.data) {
            const auto& fields = rows_[head_.data].fields;
            head_.units.resize(std::max(head_.units.size(), fields.size()));
            for (std::size_t k = 0; k < fields.size(); ++k) {
                if (head_.data == header + 1 || (!is_unit(head_.units[k]) && is_unit(fields[k])))
                    head_.units[k] = text_of(fields[k]);
            }
        }
    }

    bool find_by_names() {
        std::optional<std::size_t> header;
        for (std::size_t k = 0; k < rows_.size() && !(header && sample_.is_data(rows_[k])); ++k) {
            const bool may_be_header = k == 0 || !sample_.is_data(rows_[k]) || !sample_.is_data(rows_[k - 1]);
            if (may_be_header && sample_.has_wanted_names(rows_[k].fields)) header = k;
        }
        // With data above it, this is a second table or a repeated header, and taking it would lose those data.
        const auto above = std::span(rows_).first(header.value_or(0));
        if (std::ranges::count_if(above,
                                  [&](const Entry& row) { return sample_.is_data(row) && is_value(row.kinds[0]); }) > 3)
            return false;
        if (header) take(*header);
        return header.has_value();
    }

    /// A header has a name for most columns.
    [[nodiscard]] bool could_be_header(std::size_t k) const {
        const auto names = sample_.as_headings(rows_[k].fields);
        const auto named = static_cast<std::size_t>(
            std::ranges::count_if(names, [](const std::string& name) { return !name.empty(); }));
        return !names.empty() && (2 * named > sample_.value_width || names[0].empty()) &&
               !sample_.has_values(rows_[k]) &&
               (sample_.separator != ' ' || names.size() <= sample_.fields_per_row + 1);
    }

    /// Whether the row is a pandas header: `,0,1`, or other numbers beside an index column.
    [[nodiscard]] bool is_pandas_header(std::size_t k) const {
        if (k + 1 >= rows_.size() || rows_[k].used() < 2 || !rows_[k].fields[0].empty() ||
            rows_[k + 1].fields[0].empty())
            return false;
        std::vector<std::string_view> index;
        for (const Entry& row : std::span(rows_).subspan(k + 1, std::min<std::size_t>(rows_.size() - k - 1, 5)))
            index.push_back(row.fields[0]);
        return count_from(std::span(rows_[k].fields).subspan(1, rows_[k].used() - 1)) == 0 ||
               sample_.kinds[0] == FieldKind::text || count_from(index) == 0;
    }

    void find_by_shape() {
        const auto data = static_cast<std::size_t>(
            std::ranges::find_if(rows_, [&](const Entry& row) { return sample_.is_data(row); }) - rows_.begin());
        if (data == rows_.size()) return;
        head_.first = head_.data = data;
        if (source_.header != false && is_pandas_header(data) && (data == 0 || !could_be_header(data - 1)))
            return take(data);
        if (data == 0) return;
        const Entry& above = rows_[data - 1];
        if (sample_.has_values(above) && sample_.spans_table(above)) {
            if (source_.header == true) return take(data - 1);
            throw InputError(fmt::format("line {}, `{}`, has both text and numbers", above.line, abridged(above.text)),
                             "If it is a row of the table, correct it. If it is the header, set header = true. If it "
                             "is a title, set `skip_rows`.");
        }
        if (source_.header == false || !could_be_header(data - 1)) return;
        std::size_t header = data - 1;
        while (header > 0 && header + 3 > data && is_row_of_units(header)) --header;
        // The first samples of a single column may be error words, which must not be mistaken for titles and dropped.
        while (sample_.width == 1 && header > 0 && rows_[header - 1].line + 1 == rows_[header].line &&
               is_error_word(header))
            --header;
        take(header);
    }

    [[nodiscard]] bool is_error_word(std::size_t k) const {
        const std::string word = lower_case(rows_[k].fields[0]);
        return rows_[k].text == rows_[k - 1].text || (k + 1 < rows_.size() && rows_[k].text == rows_[k + 1].text) ||
               word.starts_with("err") || word.starts_with("over") || word == "ovl" || word == "invalid";
    }

    /// Whether the row holds units under a header, rather than a header under a title.
    [[nodiscard]] bool is_row_of_units(std::size_t k) const {
        const Entry &row = rows_[k], &above = rows_[k - 1];
        if (!could_be_header(k - 1) || above.line + 2 < row.line) return false;
        const auto units = static_cast<std::size_t>(std::ranges::count_if(row.fields, is_unit));
        if (sample_.width == 1) return units == 1 && above.line + 1 == row.line;
        return above.used() >= sample_.value_width &&
               (2 * units > row.used() || (above.line + 1 == row.line && above.text.size() >= row.text.size() &&
                                           sample_.separator != ' ' && above.used() >= row.used()));
    }

    /// NumPy and gnuplot write the header as a comment. Use the comment that has the wanted names, or else the last one
    /// that fits.
    void find_in_comments() {
        bool has_names = !head_.names.empty() && has_wanted_names(head_.names, source_);
        if (has_names) return;
        for (const Entry& comment : sample_.comments) {
            if (comment.line > rows_[head_.data].line) break;
            for (const std::string_view line : {trimmed(comment.text).substr(1), comment.text}) {
                const Entry row(Row{comment.line, line, RowReader::fields_of(line, sample_.separator)});
                auto names = sample_.as_headings(row.fields);
                while (names.size() > sample_.width && names.back().empty()) names.pop_back();
                const bool are_wanted = has_wanted_names(names, source_) && !names.empty();
                if (names.size() != sample_.width || (sample_.has_values(row) && !are_wanted)) continue;
                if (head_.is_comment && !are_wanted && std::ranges::all_of(names, is_unit)) {
                    head_.units = names;
                } else if (are_wanted || (!has_names && (head_.names.empty() || head_.is_comment) &&
                                          sample_.width > 1 && line != comment.text)) {
                    head_.names = names;
                    head_.units.clear();
                    head_.is_comment = true;
                    has_names = are_wanted;
                }
                if (are_wanted) break;
            }
        }
    }

    /// A row of numbers may be a header: pandas numbers the columns of a plain array, and a matrix may have years or
    /// stations as headings.
    void refuse_ambiguous_header() const {
        const Entry& row = rows_[head_.data];
        const auto below = std::span(rows_).subspan(head_.data + 1);
        const std::size_t labels = sample_.kinds[0] == FieldKind::text && row.used() > 3 ? 1 : 0;
        const auto fields = std::span(row.fields).first(row.used()).subspan(labels);
        const auto start = count_from(fields);
        if (!start || below.empty() || (*start != 0 && labels == 0)) return;
        const auto has_points = [](const Entry& other) {
            for (std::size_t k = 0; k < other.fields.size(); ++k) {
                if (other.kinds[k] == FieldKind::number &&
                    other.fields[k].find_first_of(".,enf") == std::string_view::npos)
                    return false;
            }
            return true;
        };
        if (fields.size() > 2 || std::ranges::all_of(below, has_points))
            throw InputError(fmt::format("line {}, `{}`, may number the columns, or be the first row of data", row.line,
                                         abridged(row.text)),
                             "Set `header` to true or false.");
    }

    void refuse_ambiguous_preamble() const {
        const auto preamble = std::span(rows_).first(head_.first);
        const auto is_numbers = [](const Entry& row) {
            return std::ranges::count(row.kinds, FieldKind::number) > 0 &&
                   std::ranges::count(row.kinds, FieldKind::text) == 0;
        };
        const bool has_header = !head_.names.empty() && !head_.is_comment;
        for (std::size_t k = 0; k < preamble.size(); ++k) {
            if (!is_numbers(preamble[k]) || (has_header && (k + 1 == preamble.size() || !is_numbers(preamble[k + 1]))))
                continue;
            throw InputError(
                fmt::format("line {}, `{}`, holds only numbers, but the table of {} column{} starts on line {}",
                            preamble[k].line, abridged(preamble[k].text), sample_.width, sample_.width == 1 ? "" : "s",
                            rows_[head_.first].line),
                fmt::format("If they are data, give all rows the same columns. If not, set `skip_rows` to {}.",
                            rows_[head_.first].line - 1));
        }
        if (has_header || preamble.empty()) return;
        const Entry& last = preamble.back();
        const bool is_short_header =
            sample_.separator == ',' && last.used() > 1 && std::ranges::none_of(last.kinds, is_value) &&
            last.fields.size() < sample_.value_width && rows_[head_.data].text.find('.') == std::string_view::npos &&
            last.line + 1 == rows_[head_.data].line;
        if (is_short_header)
            throw InputError(fmt::format("line {}, `{}`, names {} columns, but the rows have {}", last.line,
                                         abridged(last.text), last.used(), sample_.width),
                             "If commas are also decimal separators, save the file with another separator. If the line "
                             "is a title, set `skip_rows`.");
    }

    const TextSample& sample_;
    const std::vector<Entry>& rows_;
    const DataSource& source_;
    TableHead& head_;
};

}  // namespace

TableHead::TableHead(const TextSample& sample, const DataSource& source) {
    HeaderFinder(sample, source, *this).find();
}

}  // namespace orrery
