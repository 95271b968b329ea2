#include "app/data/text/footer_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"

namespace orrery {
namespace {

bool is_summary_label(std::string_view field) {
    if (field.size() < 3 || field.size() > 8 || field[1] < 'A' || field[2] < 'A') return false;
    if (const int first = field[0] | ' '; first != 't' && first != 's' && first != 'm' && first != 'a') return false;
    const std::string word = lower_case(field.substr(0, field.size() - (field.ends_with(':') ? 1 : 0)));
    return word == "total" || word == "sum" || word == "mean" || word == "average";
}

/// The rounding error of a printed number: half a unit in its last digit.
double rounding_of(std::string_view field, double value) {
    const std::string_view mantissa = field.substr(0, field.find_first_of("eEdD"));
    const std::size_t first = mantissa.find_first_of("123456789");
    if (first == std::string_view::npos || !std::isnormal(value)) return 0;
    const auto digits = std::ranges::count_if(mantissa.substr(first), [](char c) { return c >= '0' && c <= '9'; });
    return 0.5 * std::pow(10, std::floor(std::log10(std::abs(value))) + 1 - static_cast<double>(digits));
}

struct ColumnSum {
    ColumnSum(const DataRows& above, std::size_t column, std::size_t rows) {
        for (std::size_t row = 0; row < rows; ++row) {
            const double value = above.numbers[row * above.picks.size() + column];
            if (std::isnan(value)) continue;
            sum += value;
            largest = std::max(largest, std::abs(value));
            ++count;
            non_zero += value != 0 ? 1 : 0;
        }
    }

    double sum = 0, largest = 0, count = 0, non_zero = 0;
};

/// The tolerance allows for rounding in the rows above, whose errors add up as a random walk.
bool is_sum_or_mean(std::string_view field, const ColumnSum& column_sum) {
    return std::ranges::any_of(std::array{'.', ','}, [&](char decimal) {
        const auto value = parse_number(field, decimal);
        if (!value) return false;
        const double rounding = rounding_of(field, *value) + 1e-9 * column_sum.largest;
        return std::abs(*value - column_sum.sum) <= rounding * (1 + 2 * std::sqrt(column_sum.count)) ||
               std::abs(*value - column_sum.sum / column_sum.count) <= 2 * rounding;
    });
}

[[noreturn]] void refuse(const Row& row, const char* cause) {
    throw InputError(fmt::format("line {}, `{}`, {}", row.line, abridged(row.text), cause),
                     "Set `skip_footer` to the number of lines to skip at the end, or to 0 to keep them all.");
}

}  // namespace

bool may_be_footer(const Row& row, const TableLayout& layout) {
    const std::string_view first = row.fields[0];
    const bool has_labels = layout.heads[0].kind == FieldKind::text;
    const std::size_t checked = std::min(row.fields.size(), layout.value_width);
    for (std::size_t k = 0; k < checked; ++k) {
        if (is_summary_label(row.fields[k])) return true;
    }
    if (first.empty() || first[0] == '#') return false;
    if ((first[0] >= '0' && first[0] <= '9') || begins_like_number(first))  // As in "40 rows".
        return row.fields.size() == 1 && layout.value_width > 1 && first.find(' ') != std::string_view::npos &&
               kind_of(first) == FieldKind::text;
    if (!has_labels) return kind_of(first) == FieldKind::text;
    return row.used() < layout.value_width &&
           std::ranges::all_of(
               row.fields, [](std::string_view field) { return field.empty() || kind_of(field) == FieldKind::text; }) &&
           (row.fields.size() < layout.value_width || first.find(' ') != std::string_view::npos);
}

std::string skip_footer_rows(const std::vector<Row>& rows, const TableLayout& layout, const DataRows& above) {
    for (const Row& row : rows) {
        const bool is_summary = std::ranges::any_of(row.fields, is_summary_label);
        for (std::size_t k = 0; k < above.picks.size(); ++k) {
            const SelectedColumn& pick = above.picks[k];
            const bool is_wanted_number = pick.column < row.fields.size() && !pick.as_labels &&
                                          kind_of(row.fields[pick.column]) == FieldKind::number;
            if (!is_wanted_number || (!is_summary && row.fields.size() < layout.value_width)) continue;
            if (!is_summary)
                refuse(row, "has a number in a column that is read, but unlike the rows above it starts with text");
            if (!is_sum_or_mean(row.fields[pick.column],
                                ColumnSum(above, k, above.numbers.size() / above.picks.size())))
                refuse(row,
                       "is labelled as a total or a mean, but does not match the sum or the mean of the rows above");
        }
    }
    return fmt::format("skipped the closing text from line {}, `{}`", rows[0].line, abridged(rows[0].text, 40));
}

void refuse_unlabelled_total(const Row& last, const DataRows& all) {
    const std::size_t rows = all.numbers.size() / all.picks.size();
    for (std::size_t k = 0; k < all.picks.size() && rows > 5; ++k) {
        const double value = all.numbers[(rows - 1) * all.picks.size() + k];
        const double before = all.numbers[(rows - 2) * all.picks.size() + k];
        if (all.picks[k].as_labels || all.picks[k].column >= last.fields.size() || !std::isfinite(value) ||
            std::abs(value) <= std::abs(before))
            continue;
        const ColumnSum column_sum(all, k, rows - 1);
        // Integers add up exactly.
        const double rounding = value == std::floor(value) ? 0 : rounding_of(last.fields[all.picks[k].column], value);
        if (column_sum.non_zero >= 5 && std::abs(value) > column_sum.largest &&
            std::abs(value - column_sum.sum) <= rounding + 1e-9 * column_sum.largest)
            refuse(last, "equals the sum of the numbers above it, and may be their total");
    }
}

}  // namespace orrery
