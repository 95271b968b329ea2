#include "app/data/text/rows.hpp"

#include <emmintrin.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "app/data/text/fields.hpp"
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

std::string_view without_blanks(std::string_view field) {
    constexpr std::string_view hard_space = "\u00A0";
    while (!field.empty() && (is_blank(field.front()) || field.starts_with(hard_space)))
        field.remove_prefix(is_blank(field.front()) ? 1 : 2);
    while (!field.empty() && (is_blank(field.back()) || field.ends_with(hard_space)))
        field.remove_suffix(is_blank(field.back()) ? 1 : 2);
    return field;
}

}  // namespace

// A quote that does not end its field, as in `"a" b`, is plain text.
std::size_t RowReader::closing_quote(std::size_t opening) const {
    std::size_t at = rest_.find('"', opening + 1);
    while (at < rest_.size() - 1 && rest_[at + 1] == '"') at = rest_.find('"', at + 2);
    if (at == std::string_view::npos) return at;
    std::size_t after = at + 1;
    while (after < rest_.size() && is_blank(rest_[after]) && !ends_field(rest_[after])) ++after;
    return after == rest_.size() || ends_field(rest_[after]) ? at : std::string_view::npos;
}

// Scans sixteen bytes at a time: a byte loop would mispredict its exit in nearly every field.
inline std::size_t RowReader::end_of_field(std::size_t from) const {
    const char other = separator_ == ' ' ? '\t' : separator_;
    for (; from + sizeof(__m128i) <= rest_.size(); from += sizeof(__m128i)) {
        const __m128i signs = _mm_loadu_si128(reinterpret_cast<const __m128i*>(rest_.data() + from));
        const auto places_of = [&](char sign) {
            return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(signs, _mm_set1_epi8(sign))));
        };
        if (const unsigned ends = places_of(separator_) | places_of(other) | places_of('\n') | places_of('\r'))
            return from + static_cast<std::size_t>(std::countr_zero(ends));
    }
    while (from < rest_.size() && !ends_field(rest_[from])) ++from;
    return from;
}

std::size_t RowReader::split(std::vector<std::string_view>& fields) {
    const char* const text = rest_.data();
    for (std::size_t at = 0;; ++at) {
        while (at < rest_.size() && is_blank(text[at]) && (separator_ == ' ' || text[at] != separator_)) ++at;
        const std::size_t start = at,
                          closing = at < rest_.size() && text[at] == '"' ? closing_quote(at) : std::string_view::npos;
        const bool is_quoted = closing != std::string_view::npos;
        if (is_quoted) at = closing;
        at = end_of_field(at);
        const std::string_view field = is_quoted ? std::string_view(text + start + 1, closing - start - 1)
                                                 : std::string_view(text + start, at - start);
        if (is_quoted) line_ += static_cast<std::size_t>(std::ranges::count(field, '\n'));
        if (at > start || separator_ != ' ') fields.push_back(without_blanks(field));
        if (at == rest_.size() || text[at] == '\n' || text[at] == '\r') return at;
    }
}

// Spreadsheet errors also start with #, and their rows must not be skipped.
bool RowReader::is_at_comment() const {
    const std::size_t first = rest_.find_first_not_of(' ');
    return first != std::string_view::npos && comment_characters_.find(rest_[first]) != std::string_view::npos &&
           !is_spreadsheet_error(without_blanks(rest_.substr(first, end_of_field(first) - first)));
}

bool RowReader::next(Row& row) {
    if (rest_.empty()) return false;
    row.line = line_;
    row.fields.clear();
    row.is_comment = (rest_[0] < '0' || rest_[0] > '9') && is_at_comment();
    std::size_t end = row.is_comment ? std::min(rest_.find_first_of("\r\n"), rest_.size()) : split(row.fields);
    if (end > 256'000'000)
        throw InputError(fmt::format("line {} is longer than 256 MB", row.line),
                         "Put each row of the table on a line of its own.");
    row.text = rest_.substr(0, end);
    // Python's csv module, on Windows, ends lines in CR CR LF.
    const std::string_view ending = rest_.substr(end);
    end += ending.starts_with("\r\n") ? 2 : (ending.starts_with("\r\r\n") ? 3 : 1);
    rest_.remove_prefix(std::min(end, rest_.size()));
    ++line_;
    return true;
}

std::vector<std::string_view> RowReader::fields_of(std::string_view line, char separator) {
    std::vector<std::string_view> fields;
    RowReader(line, separator).split(fields);
    return fields;
}

std::string text_of(std::string_view field) {
    return replace_all(std::string(field), "\"\"", "\"");
}

}  // namespace orrery
