#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "app/data/text/fields.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view digits = "0123456789", minus = "−";

[[gnu::always_inline]] inline std::optional<double> plain_number(std::string_view field, char decimal) {
    double number = 0;
    const char* const end = field.end();
    const auto found = fast_float::from_chars_advanced(
        field.begin(), end, number, fast_float::parse_options(fast_float::chars_format::general, decimal));
    return found.ec == std::errc() && found.ptr == end ? std::optional(number) : std::nullopt;
}

/// The last group has three digits, and middle groups have three or, as in India, two. The first does not start with 0.
bool is_grouped(const std::vector<std::string>& groups) {
    const auto fits = [&](const std::string& group) {
        const std::size_t least = &group == &groups.front() ? 1 : (&group == &groups.back() ? 3 : 2);
        return group.size() >= least && group.size() <= 3 && group.find_first_not_of(digits) == std::string::npos;
    };
    return std::ranges::all_of(groups, fits) && groups[0][0] != '0';
}

std::optional<double> parse_formatted_number(std::string_view field, char decimal) {
    if (field.size() > 400 || !(begins_like_number(field) || field.ends_with("∞") || field.starts_with('+')))
        return std::nullopt;
    std::string text = replace_all(replace_all(std::string(field), minus, "-"), "∞", "inf");
    const bool is_negative = text.starts_with('-');
    if (is_negative || text.starts_with('+')) text.erase(0, 1);
    if (text.starts_with('-')) return std::nullopt;
    if (text.size() > 3 && text.starts_with(std::string{'1', decimal, '#'})) {  // As written by Microsoft's C library.
        const std::string word = text.substr(3, text.substr(0, text.find('e')).find_last_not_of('0') - 2);
        if (word == "INF") return is_negative ? -HUGE_VAL : HUGE_VAL;
        return word == "QNAN" || word == "SNAN" || word == "IND" ? std::optional(std::nan("")) : std::nullopt;
    }
    if (const std::size_t exponent = text.find_first_of("dD"); exponent != std::string::npos) text[exponent] = 'e';
    for (const char* space : {"\u00A0", "\u202F", "\u2009", "'", "’"}) text = replace_all(std::move(text), space, " ");

    const std::string whole = text.substr(0, text.find_first_of(std::string{decimal, 'e', 'E'}));
    const char other = decimal == '.' ? ',' : '.';
    if (const auto groups = split(whole, whole.find(other) != std::string::npos ? other : ' '); groups.size() > 1) {
        if (!is_grouped(groups) || text.find_first_of("eE") != std::string::npos) return std::nullopt;
        text.replace(0, whole.size(), joined(groups, ""));
    }
    const auto size = plain_number(text, decimal);
    return size && is_negative ? -*size : size;
}

}  // namespace

std::optional<double> parse_number(std::string_view field, char decimal) {
    const bool has_plus = field.size() > 1 && field[0] == '+' && field[1] != '-';
    if (const auto plain = plain_number(field.substr(has_plus ? 1 : 0), decimal)) return plain;
    return parse_formatted_number(field, decimal);
}

std::optional<std::complex<double>> parse_complex(std::string_view field) {
    if (field.starts_with('(') && field.ends_with(')')) field = field.substr(1, field.size() - 2);
    if (field.size() > 100 || (!field.ends_with('i') && !field.ends_with('j'))) return std::nullopt;
    const std::string text =
        replace_all(replace_all(std::string(field.substr(0, field.size() - 1)), " ", ""), "+-", "-");
    for (std::size_t sign = text.size(); sign-- > 0;) {
        if (sign > 0 && ((text[sign] != '+' && text[sign] != '-') || text[sign - 1] == 'e' || text[sign - 1] == 'E'))
            continue;
        const auto re = sign == 0 ? 0.0 : parse_number(std::string_view(text).substr(0, sign), '.');
        const auto im = parse_number(std::string_view(text).substr(sign), '.');
        return re && im ? std::optional(std::complex(*re, *im)) : std::nullopt;
    }
    return std::nullopt;
}

bool is_spreadsheet_error(std::string_view field) {
    if (!field.starts_with('#') || field.size() < 3 || field.size() > 24) return false;
    const bool has_small_letters = field.find_first_of(" abcdefghijklmnopqrstuvwxyz") != std::string_view::npos;
    return (!has_small_letters && (field.ends_with('!') || field.ends_with('?'))) || field == "#N/A" ||
           field == "#NV" || field == "#N/D";
}

bool means_missing(std::string_view field) {
    constexpr std::array words{"na", "n/a", "#n/a", "#nv", "<na>", "null", "none", "nan", "nat", "-"};
    return field.empty() || (field.size() <= 4 && std::ranges::count(words, lower_case(field)) > 0);
}

bool begins_like_number(std::string_view field) {
    if (field.starts_with(minus)) return true;
    const std::size_t first = field.find_first_not_of("+-.,('$<>~");
    return first < field.size() && digits.find(field[first]) != std::string_view::npos;
}

FieldKind kind_of(std::string_view field) {
    if (means_missing(field)) return FieldKind::missing;
    if (parse_number(field, '.') || parse_number(field, ',') || parse_complex(field)) return FieldKind::number;
    return parse_time(field) ? FieldKind::time : FieldKind::text;
}

}  // namespace orrery
