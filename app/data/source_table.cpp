#include "app/data/source_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "app/data/column_choice.hpp"
#include "app/data/column_units.hpp"
#include "app/data/headings.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// One column of a matrix in C order.
struct Strided {
    double* first;
    std::size_t stride, count;

    double& operator[](std::size_t row) const { return first[row * stride]; }
};

Strided column_of(Array& matrix, std::size_t column) {
    const std::size_t parts = is_complex(matrix.element) ? 2 : 1;
    return {reinterpret_cast<double*>(matrix.bytes.data()) + parts * column, parts * matrix.shape[1], matrix.shape[0]};
}

/// Adds whole days to times of day that wrap at midnight, seen as a jump of over 20 h. Returns whether any did.
bool unwrap_midnight(const Strided& times, const std::optional<Strided>& labels) {
    constexpr double day = 86400, jump = 20 * 3600;
    const auto label_of = [&](std::size_t row) { return labels ? (*labels)[row] : 0; };
    std::unordered_map<double, double> latest;
    bool are_interleaved = false, has_crossed = false;
    for (std::size_t row = 0; row < times.count && labels && !are_interleaved; ++row)
        are_interleaved = !latest.emplace(label_of(row), 0).second && label_of(row) != label_of(row - 1);
    latest.clear();
    // If labels are interleaved, a label that first appears after midnight belongs to the day of the row above.
    double above = NAN;
    for (std::size_t row = 0; row < times.count; ++row) {
        double& time = times[row];
        if (std::isnan(time)) continue;
        double& before =
            latest.emplace(label_of(row), are_interleaved && !std::isnan(above) ? above : time).first->second;
        time += day * std::floor(before / day);
        const double days = time < before - jump ? 1 : (time > before + jump ? -1 : 0);
        has_crossed = has_crossed || days != 0;
        above = before = time += day * days;
    }
    return has_crossed;
}

Array with_column_of_zeros(const Array& matrix) {
    Array wider(matrix.element, {matrix.shape[0], matrix.shape[1] + 1});
    const std::size_t row_bytes = matrix.shape[1] * bytes_of(matrix.element);
    for (std::size_t row = 0; row < matrix.shape[0]; ++row)
        std::copy_n(&matrix.bytes[row * row_bytes], row_bytes,
                    &wider.bytes[row * (row_bytes + bytes_of(matrix.element))]);
    return wider;
}

void list_columns(const SourceTable& table, DataReport& report) {
    constexpr std::array contents{"text", "empty", "numbers", "time stamps"};
    report.columns.clear();
    for (const ColumnHead& head : table.heads)
        report.columns.push_back({head.heading, contents.at(static_cast<std::size_t>(head.kind))});
}

/// Reads and converts the chosen columns, for `read_wanted`.
class ColumnConverter {
public:
    ColumnConverter(SourceTable& table, const DataSource& source, const ColumnChoice& choice, DataReport& report)
        : table_(table), source_(source), choice_(choice), report_(report) {
        for (const auto& [column, wanted] : choice.columns) {
            report.columns[column].role = picks_.size();
            picks_.push_back({column, wanted.type == WantedColumn::Type::label});
            report.columns[column].is_picked = true;
        }
        for (const auto& [column, wanted] : choice.columns)
            describe(column, wanted.name.empty() ? "values" : wanted.name);
        if (choice.times) picks_.push_back({*choice.times, false, true});
        if (choice.times) describe(*choice.times, "times");
        if (choice.row_labels) picks_.push_back({*choice.row_labels, true, true});
        if (choice.row_labels) describe(*choice.row_labels, "row labels");
        if (source.units.size() > 1 &&
            source.units.size() !=
                choice.columns.size() + (choice.lacks_last && source.units.size() > choice.columns.size() ? 1 : 0))
            throw InputError(fmt::format("`units` has {} entries, but {} columns are read", source.units.size(),
                                         choice.columns.size()),
                             "Give one for each column that is read.");
        picked_ = table.read(picks_);
    }

    Array finish() {
        const std::size_t width = choice_.columns.size();
        for (std::size_t k = 0; k < picks_.size(); ++k) {
            if (picked_.columns[k].is_time_of_day) cross_midnight(k);
        }
        std::vector<double> factors;
        for (std::size_t k = 0; k < width; ++k) factors.push_back(resolve_unit(k));
        scale_columns(picked_.values, factors);
        for (std::size_t k = 0; k < width; ++k) report_.info.columns.push_back(std::move(picked_.columns[k].info));
        if (choice_.times) {
            report_.info.times = std::move(picked_.columns[width].values);
            report_.info.of_times = std::move(picked_.columns[width].info);
        }
        if (choice_.row_labels) {
            for (const double code : picked_.columns.back().values)
                report_.info.row_labels.push_back(picked_.columns.back().info.label(code));
        }
        return choice_.lacks_last ? with_column_of_zeros(picked_.values) : std::move(picked_.values);
    }

private:
    void describe(std::size_t column, const std::string& role) {
        report_.columns[column].taken_as = role;
        if (table_.heads[column].continues_date) report_.columns[column - 1].taken_as = role;
        if (column + 1 < table_.heads.size() && table_.heads[column + 1].continues_date)
            report_.columns[column + 1].taken_as = role;
    }

    void cross_midnight(std::size_t k) {
        const std::size_t rows = picked_.values.shape[0];
        std::optional<Strided> labels;
        std::vector<double> groups;
        if (source_.wanted.row_groups && source_.wanted.row_groups->size() == rows) {
            groups = to_doubles(*source_.wanted.row_groups);
            labels = {groups.data(), 1, rows};
        }
        for (std::size_t j = 0; j < choice_.columns.size(); ++j)
            labels = picks_[j].as_labels ? column_of(picked_.values, j) : labels;
        if (unwrap_midnight(picks_[k].is_separate ? Strided{picked_.columns[k].values.data(), 1, rows}
                                                  : column_of(picked_.values, k),
                            labels))
            report_.notes.push_back(
                fmt::format("added a day after each midnight to the times in column {}", picks_[k].column + 1));
    }

    /// Determines the column's unit. Returns the factor to scale its values by.
    double resolve_unit(std::size_t k) {
        const auto& [column, wanted] = choice_.columns[k];
        const ColumnHead& head = table_.heads[column];
        ColumnValues& picked = picked_.columns[k];
        const auto [name, unit] = split_heading(head.heading, wanted.unit);
        picked.info.name = source_.wanted.with_row_labels ? head.heading : name;  // A label stays as written.
        if (picks_[k].as_labels) return 1;
        const std::string title =
            fmt::format("column {}{}", column + 1, head.heading.empty() ? "" : " (`" + abridged(head.heading) + "`)");
        if (picked.has_time_stamps) {
            if (!wanted.unit.empty() && wanted.unit != "s")
                throw InputError(fmt::format("{} holds time stamps, but would be read as {}", title,
                                             wanted.name.empty() ? "the values" : wanted.name),
                                 "Name the right columns in `columns`.");
            picked.info.unit = "s";
            return 1;
        }
        const Conversion conversion =
            source_.units.empty()
                ? convert_found_unit(unit.empty() ? head.unit : unit, wanted, title, source_.wanted.is_strict)
                : convert_given_unit(source_.units[k % source_.units.size()], wanted);
        picked.info.unit = conversion.unit;
        if (conversion.epoch) {
            picked.info.is_date = true;
            const Strided values = column_of(picked_.values, k);
            for (std::size_t row = 0; row < values.count; ++row)
                values[row] = values[row] * conversion.factor + *conversion.epoch;
            return 1;
        }
        const std::string shown = conversion.unit.empty() ? wanted.unit : conversion.unit;
        const bool is_converted = conversion.factor != 1 && !wanted.unit.empty();
        if (!shown.empty() && shown != "1")
            report_.columns[column].taken_as += ", " + shown + (is_converted ? " to " + wanted.unit : "");
        if (is_converted && source_.units.empty())
            report_.notes.push_back(fmt::format("converted {} from {}{}", title, conversion.unit,
                                                wanted.unit == "1" ? "" : " to " + wanted.unit));
        return conversion.factor;
    }

    SourceTable& table_;
    const DataSource& source_;
    const ColumnChoice& choice_;
    DataReport& report_;
    std::vector<SelectedColumn> picks_;
    TableValues picked_;
};

}  // namespace

Array read_wanted(SourceTable& table, const DataSource& source, DataReport& report) {
    list_columns(table, report);
    const ColumnChoice choice = choose_columns(table, source, report.notes);
    Array values = ColumnConverter(table, source, choice, report).finish();
    if (values.shape[1] == 1 || (values.shape[0] == 1 && !choice.is_table)) values.shape = {values.size()};
    return values;
}

}  // namespace orrery
