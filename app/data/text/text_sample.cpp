#include "app/data/text/text_sample.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "app/data/headings.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// As in "12..5" or "3 V", but not in "1/s" or "2nd lead".
bool is_malformed_number(std::string_view field) {
    const auto digit_count = std::ranges::count_if(field, [](char c) { return c >= '0' && c <= '9'; });
    return is_spreadsheet_error(field) ||
           (begins_like_number(field) && (2 * digit_count >= std::ssize(field) || field.find(' ') == field.size() - 2));
}

}  // namespace

TextSample::Entry::Entry(const Row& row) : Row(row), kinds(row.fields.size()) {
    std::ranges::transform(fields, kinds.begin(), kind_of);
}

TextSample::TextSample(std::string_view text, std::size_t first_line, char own_separator, const DataSource& source)
    : separator(own_separator), source_(&source) {
    constexpr std::size_t max_rows = 3000, max_fields = 60'000;
    RowReader reader(text, separator, first_line, comment_characters_of(source));
    std::size_t fields = 0;
    for (Row row; rows.size() < max_rows && (fields < max_fields || rows.size() < 8) && reader.next(row);
         fields += row.fields.size()) {
        if (row.is_comment && comments.size() < max_rows) comments.emplace_back(row);
        if (row.used() > 0) rows.emplace_back(row);
    }
    find_shape();
    if (width > 0 || source.comment) return;
    // All rows may be labelled #1, #2, … and so look like comments.
    std::erase_if(comments, [&](const Entry& comment) {
        const std::string_view line = trimmed(comment.text);
        Entry row(Row{comment.line, comment.text, RowReader::fields_of(line, separator)});
        const bool is_row = line.starts_with('#') && row.fields.size() > 1 && begins_like_number(line.substr(1));
        if (is_row) rows.push_back(std::move(row));
        return is_row;
    });
    std::ranges::stable_sort(rows, {}, &Entry::line);
    find_shape();
}

void TextSample::find_shape() {
    std::map<std::size_t, std::size_t> votes;
    for (const Entry& row : rows) {  // In a tie, the later rows are the table.
        if (std::ranges::any_of(row.kinds, is_value) && ++votes[row.fields.size()] >= votes[fields_per_row])
            fields_per_row = row.fields.size();
    }
    find_kinds();
    const auto is_quoted = [&](const Entry& row) { return !is_data(row) || trimmed(row.text).starts_with('"'); };
    has_row_names_ = width > 1 && (kinds[0] == FieldKind::text || std::ranges::all_of(rows, is_quoted));
}

void TextSample::find_kinds() {
    std::vector<std::array<std::size_t, 4>> counts(fields_per_row);
    for (const Entry& row : rows) {
        if (row.fields.size() != fields_per_row || std::ranges::none_of(row.kinds, is_value)) continue;
        width = std::max(width, row.used());
        for (std::size_t k = 0; k < fields_per_row; ++k) ++counts[k][static_cast<std::size_t>(row.kinds[k])];
    }
    for (const auto& [texts, missing, numbers, times] : std::span(counts).first(width)) {
        const bool holds_values = std::max(numbers, times) >= std::max<std::size_t>(texts, 1);
        kinds.push_back(holds_values ? (times > numbers ? FieldKind::time : FieldKind::number)
                                     : (texts > 0 ? FieldKind::text : FieldKind::missing));
        value_width = holds_values ? kinds.size() : value_width;
        values_ += numbers + times;
        texts_ += static_cast<std::ptrdiff_t>(texts);
    }
}

bool TextSample::is_data(const Entry& row) const {
    if (!spans_table(row)) return false;
    for (std::size_t k = 0; k < value_width; ++k) {
        if (is_value(kinds[k]) && row.kinds[k] != kinds[k] && row.kinds[k] != FieldKind::missing) return false;
    }
    // A title followed by separators has no values.
    return has_values(row) || std::ranges::count(row.kinds, FieldKind::text) == 0;
}

bool TextSample::spans_table(const Entry& row) const {
    const auto beyond = std::span(row.kinds).subspan(std::min(fields_per_row, row.kinds.size()));
    return row.fields.size() >= value_width && std::ranges::none_of(beyond, is_value);
}

bool TextSample::has_values(const Entry& row) const {
    for (std::size_t k = 0; k < std::min(width, row.fields.size()); ++k) {
        const bool is_malformed =
            kinds[k] == FieldKind::number && row.kinds[k] == FieldKind::text && is_malformed_number(row.fields[k]);
        if (is_value(kinds[k]) && (row.kinds[k] == kinds[k] || is_malformed)) return true;
    }
    return false;
}

std::vector<std::string> TextSample::as_headings(const std::vector<std::string_view>& fields) const {
    std::vector<std::string> headings;
    for (const std::string_view field : fields) {
        const bool is_unit =
            separator == ' ' && fields.size() > fields_per_row && !headings.empty() && field.find_first_of("([") == 0;
        if (is_unit) {
            headings.back() += " " + text_of(field);
        } else {
            headings.push_back(text_of(field));
        }
    }
    if (has_row_names_ && headings.size() + 1 == fields_per_row && value_width == fields_per_row)
        headings.emplace(headings.begin());
    if (headings.size() < value_width) headings.clear();
    return headings;
}

bool TextSample::has_wanted_names(const std::vector<std::string_view>& fields) const {
    const auto headings = as_headings(fields);
    return !headings.empty() && orrery::has_wanted_names(headings, *source_);
}

std::tuple<bool, std::size_t, std::ptrdiff_t> TextSample::score() const {
    const auto heads = [&](const Entry& row) {
        return !is_data(row) && (row.used() <= fields_per_row || width > 1) && has_wanted_names(row.fields);
    };
    return {values_ > 0 && std::ranges::any_of(std::span(rows).first(std::min<std::size_t>(rows.size(), 300)), heads),
            values_, -texts_};
}

TextSample TextSample::best(std::string_view text, std::size_t first_line, std::optional<char> separator,
                            const DataSource& source) {
    TextSample best(text, first_line, separator.value_or(RowReader::no_separator), source);
    const std::string_view start = text.substr(0, 1U << 20U);
    for (const char candidate : separator ? std::string_view() : "\t;,| ") {
        const bool is_decimal = candidate == source.decimal && start.find('"') == std::string_view::npos;
        if (is_decimal || start.find(candidate) == std::string_view::npos) continue;
        TextSample other(text, first_line, candidate, source);
        // Spaces also occur within fields, as in "2026-12-31 14:00".
        const bool has_clear_separator =
            best.width > 1 && (best.separator != ',' || std::ranges::count(best.kinds, FieldKind::time) > 0);
        const bool is_times_alone = best.width == 1 && best.kinds[0] == FieldKind::time && !other.rows.empty() &&
                                    other.rows.front().fields.size() != other.width;
        const auto own = best.score(), others = other.score();
        const bool splits_values =
            candidate == ' ' && (has_clear_separator || is_times_alone) && std::get<0>(others) <= std::get<0>(own);
        if (others > own && !splits_values) best = std::move(other);
    }
    return best;
}

}  // namespace orrery
