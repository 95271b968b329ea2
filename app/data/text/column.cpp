#include "app/data/text/column.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "app/data/text/rows.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Whether the number gives no evidence about the decimal separator: it has no point or comma, or is ambiguous in the
/// same way as `ambiguous`.
bool gives_no_decimal_evidence(std::string_view field, std::string_view ambiguous) {
    const std::size_t mark = field.find_first_of(".,");
    if (mark == std::string_view::npos) return true;
    const std::size_t first = field[0] == '-' || field[0] == '+' ? 1 : 0;
    return !ambiguous.empty() && mark + 4 == field.size() && field[mark] == ambiguous[ambiguous.size() - 4] &&
           mark > first && mark <= first + 3 && field[first] != '0' &&
           field.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

std::vector<DateOrder> orders_allowed(const DataSource& source) {
    using enum DateOrder;
    if (source.year_first == true) return {year_first};
    if (source.day_first) return {*source.day_first ? day_first : month_first};
    return source.year_first ? std::vector{day_first, month_first} : std::vector{day_first, month_first, year_first};
}

}  // namespace

ColumnReader::ColumnReader(const SelectedColumn& pick, const DataSource& source, const Context& context)
    : pick_(pick),
      context_(context),
      decimal_(source.decimal.value_or('.')),
      is_decimal_known_(source.decimal.has_value()),
      orders_(orders_allowed(source)),
      labels_(pick.as_labels ? std::make_unique<LabelCoder>() : nullptr) {}

void ColumnReader::refuse(std::string_view field, std::size_t line, const std::string& cause,
                          const std::string& hint) const {
    throw InputError(fmt::format("line {}, column {}: `{}` {}", line, pick_.column + 1, abridged(field), cause), hint);
}

inline std::optional<double> ColumnReader::read_number(std::string_view field, std::size_t line) {
    const auto number = parse_number(field, decimal_);
    if (is_decimal_known_) return number;
    if (gives_no_decimal_evidence(field, ambiguous_decimal_.field)) {
        has_plain_integers_ = has_plain_integers_ ||
                              (number && std::isfinite(*number) && field.find_first_of(".,") == std::string_view::npos);
        return number;
    }
    const char other_sign = decimal_ == '.' ? ',' : '.';
    const auto other = parse_number(field, other_sign);
    if (number && other && *number != *other && !std::isnan(*number) && ambiguous_decimal_.field.empty())
        ambiguous_decimal_ = {std::string(field), line};
    is_decimal_known_ = number.has_value() != other.has_value();
    if (number || !other) return number;
    decimal_ = other_sign;
    was_misread_ = !ambiguous_decimal_.field.empty();
    return other;
}

std::optional<double> ColumnReader::read_time(std::string_view field, std::size_t line) {
    auto stamp = parse_time(field, orders_[0]);
    if (orders_.size() > 1 && (!stamp || stamp->depends_on_order)) {
        std::vector<DateOrder> fitting;
        for (const DateOrder order : orders_) {
            const auto other = parse_time(field, order);
            if (!other) continue;
            if (fitting.empty()) stamp = other;
            if (other->seconds != stamp->seconds && ambiguous_date_.field.empty())
                ambiguous_date_ = {std::string(field), line};
            fitting.push_back(order);
        }
        if (fitting.empty()) return std::nullopt;
        was_misread_ = was_misread_ || fitting[0] != orders_[0];
        orders_ = std::move(fitting);
    }
    if (!stamp) return std::nullopt;
    (stamp->has_date ? has_dates_ : has_times_without_date_) = true;
    if (has_dates_ && has_times_without_date_)
        refuse(field, line,
               stamp->has_date ? "has a date, and earlier rows have none" : "has no date, and earlier rows have one",
               "Use one format for all time stamps in the column.");
    exceeds_one_day_ = exceeds_one_day_ || stamp->seconds < 0 || stamp->seconds > 86400;
    kind_ = FieldKind::time;
    return stamp->seconds;
}

double ColumnReader::read(std::string_view field, std::size_t line) {
    if (kind_ == FieldKind::number && is_decimal_known_) {  // The fast path.
        double number = 0;
        const auto [end, error] = fast_float::from_chars_advanced(
            field.begin(), field.end(), number, fast_float::parse_options(fast_float::chars_format::general, decimal_));
        if (error == std::errc() && end == field.end()) return number;
    }
    if (labels_) {
        if (field.empty() && !pick_.is_separate)
            refuse(field, line, "is a missing label", "Fill it in, or remove the row.");
        return field.find('"') == std::string_view::npos ? labels_->code(field) : labels_->code(text_of(field));
    }
    if (kind_ != FieldKind::time && !field.empty()) {
        if (const auto number = read_number(field, line)) {
            if (!std::isnan(*number)) kind_ = FieldKind::number;
            return *number;
        }
    }
    return read_other(field, line);
}

double ColumnReader::read_other(std::string_view field, std::size_t line) {
    if (means_missing(field)) return NAN;
    if (const auto time = kind_ != FieldKind::number ? read_time(field, line) : std::nullopt) return *time;
    if (const auto number = kind_ != FieldKind::time ? parse_complex(field) : std::nullopt) {
        kind_ = FieldKind::number;
        imaginary_ = number->imag();
        return number->real();
    }
    const FieldKind own = kind_of(field);
    if (own == FieldKind::number && kind_ != FieldKind::time)
        refuse(field, line, fmt::format("does not fit the column's decimal {}", decimal_ == ',' ? "comma" : "point"),
               "Use one format for all numbers in the column, or check `decimal`.");
    if (own == FieldKind::time && kind_ != FieldKind::number)
        refuse(field, line, "has day, month and year in a different order from the rest of the column",
               "Use one format for all dates in the column, or check `day_first` and `year_first`.");
    refuse(field, line, kind_ == FieldKind::time ? "is not a date or a time" : "is not a number",
           "Correct it, or leave it empty for a gap. If it is above or below the table, set `skip_rows`, `header` or "
           "`skip_footer`.");
}

void ColumnReader::resolve_decimal_separator() {
    const bool is_comma = ambiguous_decimal_.field.find(',') != std::string::npos;
    const bool is_ambiguous =
        is_comma ? context_.separator != ';' || context_.has_decimal_points
                 : context_.has_decimal_commas ||
                       (context_.separator != ',' && has_plain_integers_ && !context_.has_decimal_points);
    if (is_ambiguous)
        refuse(ambiguous_decimal_.field, ambiguous_decimal_.line,
               "could contain a decimal or a thousands separator, and no other number in the column shows which",
               R"(Set `decimal` to "," or ".".)");
    const char sign = is_comma ? ',' : '.';
    was_misread_ = std::exchange(decimal_, sign) != sign;
}

bool ColumnReader::must_read_again() {
    if (orders_.size() > 1 && !ambiguous_date_.field.empty()) {
        const bool may_be_year = orders_.back() == DateOrder::year_first;
        refuse(ambiguous_date_.field, ambiguous_date_.line,
               fmt::format("could start with the {} or the {}, and no other date in the column shows which",
                           orders_[0] == DateOrder::day_first ? "day" : "month", may_be_year ? "year" : "month"),
               may_be_year ? "Set `year_first` to true, or `day_first` to true or false."
                           : "Set `day_first` to true or false.");
    }
    if (!is_decimal_known_ && !ambiguous_decimal_.field.empty()) resolve_decimal_separator();
    is_decimal_known_ = true;
    orders_.resize(1);
    return std::exchange(was_misread_, false);
}

void ColumnReader::finish(ColumnValues& column, double* values, std::size_t stride, std::size_t rows) const {
    column.has_time_stamps = kind_ == FieldKind::time;
    column.info.is_date = has_dates_;
    column.is_time_of_day = has_times_without_date_ && !exceeds_one_day_;
    const std::vector<double> numbers = labels_ ? labels_->finish(column.info) : std::vector<double>();
    for (std::size_t row = 0; row < rows && !numbers.empty(); ++row)
        values[row * stride] = numbers[static_cast<std::size_t>(values[row * stride])];
}

}  // namespace orrery
