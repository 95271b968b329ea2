#include "app/data/formats/stored_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/data/column_choice.hpp"
#include "app/data/column_units.hpp"
#include "app/data/formats/table_columns.hpp"
#include "app/data/text/column.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::string unit_at(const StoredTable& stored, std::size_t column) {
    return stored.units.empty() ? "" : stored.units[column % stored.units.size()];
}

/// Presents an array of one or two dimensions as columns.
class ArrayColumns : public SourceTable {
public:
    ArrayColumns(StoredTable stored, std::size_t width, const DataSource& source)
        : stored_(std::move(stored)), source_(source), rows_(stored_.numbers.size() / width) {
        has_header = !stored_.names.empty();
        is_one_row = rows_ == 1;
        for (std::size_t k = 0; k < width; ++k) {
            FieldKind kind = stored_.dates.contains(k) ? FieldKind::time : FieldKind::number;
            if (const auto texts = stored_.texts.find(k); texts != stored_.texts.end())
                kind = kind_of(texts->second[0]) == FieldKind::time ? FieldKind::time : FieldKind::text;
            heads.push_back({has_header ? stored_.names[k] : "", unit_at(stored_, k), kind});
        }
    }

    void show_first_rows(DataReport& report) const {
        for (std::size_t row = 0; row < std::min(rows_, DataReport::rows_shown); ++row) {
            auto& cells = report.first_rows.emplace_back();
            for (std::size_t k = 0; k < std::min(heads.size(), DataReport::rows_shown); ++k) {
                const auto texts = stored_.texts.find(k);
                cells.push_back(texts != stored_.texts.end() ? abridged(texts->second[row])
                                                             : fmt::format("{:.10g}", at(row, k).real()));
            }
        }
    }

    TableValues read(std::span<const SelectedColumn> picks) override {
        const auto width = static_cast<std::size_t>(std::ranges::count(picks, false, &SelectedColumn::is_separate));
        const std::size_t parts = is_complex(stored_.numbers.element) ? 2 : 1;
        bool is_whole = width == heads.size() && stored_.texts.empty();
        for (std::size_t k = 0; k < width; ++k) is_whole = is_whole && picks[k].column == k;
        TableValues picked{is_whole ? Array() : Array(stored_.numbers.element, {rows_, width})};
        const auto* from = reinterpret_cast<const double*>(stored_.numbers.bytes.data());
        auto* to = reinterpret_cast<double*>(picked.values.bytes.data());
        for (const SelectedColumn& pick : picks) {
            const std::size_t k = picked.columns.size();
            ColumnValues& column = picked.columns.emplace_back();
            column.info.is_date = column.has_time_stamps = stored_.dates.contains(pick.column);
            if (stored_.texts.contains(pick.column)) column.values = parsed(pick, column);
            for (std::size_t row = column.values.size(); row < rows_ && pick.is_separate; ++row)
                column.values.push_back(at(row, pick.column).real());
            if (pick.is_separate || is_whole) continue;
            for (std::size_t row = 0; row < rows_; ++row) {
                const double* value =
                    column.values.empty() ? from + (row * heads.size() + pick.column) * parts : &column.values[row];
                std::copy_n(value, column.values.empty() ? parts : 1, to + (row * width + k) * parts);
            }
        }
        if (is_whole) picked.values = std::move(stored_.numbers);
        picked.values.shape = {rows_, width};
        return picked;
    }

private:
    [[nodiscard]] std::complex<double> at(std::size_t row, std::size_t column) const {
        return stored_.numbers[row * heads.size() + column];
    }

    std::vector<double> parsed(const SelectedColumn& pick, ColumnValues& column) const {
        ColumnReader reader(pick, source_, {','});
        std::vector<double> values;
        for (bool again = true; again; again = reader.must_read_again()) {
            values.clear();
            for (const std::string& text : stored_.texts.at(pick.column))
                values.push_back(reader.read(trimmed(text), values.size() + 1));
        }
        reader.finish(column, values.data(), 1, values.size());
        return values;
    }

    StoredTable stored_;
    const DataSource& source_;
    std::size_t rows_;
};

/// Keeps the array's shape. The last dimension is taken as the key's columns if its length matches.
Array read_whole(StoredTable stored, const DataSource& source, DataReport& report) {
    const Shape& shape = stored.numbers.shape;
    const std::size_t last = shape.empty() ? 1 : shape.back();
    if (source.units.size() > 1 && source.units.size() != last)
        throw InputError(fmt::format("`units` has {} entries, but the data have the shape {}", source.units.size(),
                                     format_shape(shape)),
                         "Give one for each column that is read.");
    const auto* form = form_of_width(source.wanted, last);
    if (form == nullptr || form->size() != last) form = form_of_width(source.wanted, 1);
    const std::size_t count = std::max({form != nullptr ? form->size() : 1, source.units.size(), stored.units.size()});
    std::vector<double> factors;
    for (std::size_t k = 0; k < count; ++k) {
        const WantedColumn wanted = form != nullptr ? (*form)[k % form->size()] : WantedColumn();
        const Conversion conversion =
            source.units.empty()
                ? convert_found_unit(unit_at(stored, k), {wanted.name, wanted.unit}, "the array",
                                     source.wanted.is_strict)
                : convert_given_unit(source.units[k % source.units.size()], {wanted.name, wanted.unit});
        factors.push_back(conversion.factor);
        report.info.columns.push_back({.unit = conversion.unit, .is_date = !stored.dates.empty()});
    }
    scale_columns(stored.numbers, factors);
    return std::move(stored.numbers);
}

}  // namespace

Array read_wanted(StoredTable stored, const DataSource& source, DataReport& report) {
    drop_unwanted_index(stored, source.wanted);
    const Shape shape = stored.numbers.shape;
    if (stored.numbers.size() == 0) throw InputError("the array is empty", "Choose an array with at least one value.");
    const bool is_vector = std::ranges::count(shape, 1) + 1 >= std::ssize(shape), is_named = !stored.names.empty();
    const bool is_single = source.wanted.is_one_column(),
               must_pick = !source.columns.empty() || (is_single && !is_vector);
    if (shape.empty() || shape.size() > 2) {
        if (!must_pick) return read_whole(std::move(stored), source, report);
        throw InputError(fmt::format("the array has the shape {}, and so no columns", format_shape(shape)),
                         "Save the part that you need as an array of its own.");
    }
    const bool is_column = shape.size() == 1 || (is_single && is_vector && !is_named &&
                                                 (source.columns.empty() || to_toml(source.columns[0]) == "1"));
    const std::size_t width = is_column ? 1 : shape[1];
    const bool is_table = (is_named && (shape.size() == 2 || is_single)) || must_pick || is_single ||
                          !stored.texts.empty() ||
                          (form_of_width(source.wanted, width) != nullptr && (width > 1 || shape.size() == 1));
    if (!is_table) {
        // Copy the first rows for the preview.
        StoredTable top{
            Array(stored.numbers.element, {std::min(stored.numbers.size() / width, DataReport::rows_shown), width})};
        std::copy_n(stored.numbers.bytes.begin(), top.numbers.bytes.size(), top.numbers.bytes.begin());
        ArrayColumns(std::move(top), width, source).show_first_rows(report);
        report.columns.assign(std::min(width, DataReport::rows_shown), {"", "numbers", "values"});
        return read_whole(std::move(stored), source, report);
    }
    ArrayColumns table(std::move(stored), width, source);
    table.show_first_rows(report);
    return read_wanted(table, source, report);
}

}  // namespace orrery
