#include "app/data/column.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::optional<double> number_by(std::string_view field, bool comma_is_decimal) {
    return parse_number(field, comma_is_decimal ? ',' : '.');
}

/// Whether a number has no sign that could be read otherwise, or is like the one that raised the doubt.
bool tells_nothing_new(std::string_view field, std::string_view doubt) {
    const std::size_t mark = field.find_first_of(".,");
    if (mark == std::string_view::npos) return true;
    const std::size_t first = field[0] == '-' || field[0] == '+' ? 1 : 0;
    return !doubt.empty() && mark + 4 == field.size() && field[mark] == doubt[doubt.size() - 4] && mark > first &&
           mark <= first + 3 && field[first] != '0' &&
           field.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

}  // namespace

template <class Parse>
std::optional<double> ColumnReader::Convention::read(std::string_view field, std::size_t line, Parse parse) {
    const auto value = parse(field, choice);
    if (is_settled) return value;
    const auto other = parse(field, !choice);
    if (value && other && *value != *other && !std::isnan(*value) && doubt.empty()) {
        doubt = field;
        doubt_line = line;
    }
    is_settled = value.has_value() != other.has_value();
    if (value || !other) return value;
    choice = !choice;
    has_changed = true;
    return other;
}

ColumnReader::ColumnReader(std::size_t column, const DataSource& source, const Context& context)
    : column_(column),
      context_(context),
      comma_is_decimal_{source.decimal == ',', source.decimal.has_value()},
      day_is_first_{source.day_first.value_or(true), source.day_first.has_value()} {}

void ColumnReader::refuse(std::string_view field, std::size_t line, const std::string& cause,
                          const std::string& mend) const {
    throw InputError(fmt::format("line {}, column {}: `{}` {}", line, column_ + 1, abridged(field), cause), mend);
}

double ColumnReader::read(std::string_view field, std::size_t line) {
    if (kind_ != FieldKind::time && !field.empty()) {
        const bool is_quick = comma_is_decimal_.is_settled || tells_nothing_new(field, comma_is_decimal_.doubt);
        if (const auto number = is_quick ? number_by(field, comma_is_decimal_.choice)
                                         : comma_is_decimal_.read(field, line, number_by)) {
            if (!std::isnan(*number)) kind_ = FieldKind::number;
            if (!comma_is_decimal_.is_settled && !has_plain_integers_)
                has_plain_integers_ = std::isfinite(*number) && field.find_first_of(".,") == std::string_view::npos;
            return *number;
        }
    }
    if (means_missing(field)) return NAN;
    if (const auto time = kind_ != FieldKind::number ? day_is_first_.read(field, line, parse_time) : std::nullopt) {
        kind_ = FieldKind::time;
        return *time;
    }
    const FieldKind own = kind_of(field);
    if (own == FieldKind::number && kind_ != FieldKind::time)
        refuse(field, line,
               fmt::format("does not fit the column's decimal {}", comma_is_decimal_.choice ? "comma" : "point"),
               "Write all its numbers alike, or check `decimal`.");
    if (own == FieldKind::time && kind_ != FieldKind::number)
        refuse(field, line, "has day and month in another order than the column",
               "Write all its dates alike, or check `day_first`.");
    refuse(field, line, kind_ == FieldKind::time ? "is not a date or a time" : "is not a number",
           "Correct it, or leave it empty for a gap. If it is above the table, set `skip_rows` or `header`.");
}

bool ColumnReader::must_read_again() {
    if (!day_is_first_.is_settled && !day_is_first_.doubt.empty())
        refuse(day_is_first_.doubt, day_is_first_.doubt_line,
               "could start with the day or the month, and no date in the column tells",
               "Set `day_first` to true or false.");
    Convention& sign = comma_is_decimal_;
    if (!sign.is_settled && !sign.doubt.empty()) {
        const bool is_comma = sign.doubt.find(',') != std::string::npos,
                   is_german = context_.separator == ';' && !context_.has_decimal_points;
        if (is_comma ? !is_german : context_.has_decimal_commas || (is_german && has_plain_integers_)) {
            refuse(sign.doubt, sign.doubt_line,
                   "could have a decimal sign or grouped thousands, and no number in the column tells",
                   R"(Set `decimal` to "," or ".".)");
        }
        sign.has_changed = std::exchange(sign.choice, is_comma) != is_comma;
    }
    sign.is_settled = day_is_first_.is_settled = true;
    return (sign.has_changed && !sign.doubt.empty()) || (day_is_first_.has_changed && !day_is_first_.doubt.empty());
}

}  // namespace orrery
