#include "app/data/formats/table_columns.hpp"

#include <algorithm>
#include <cmath>

#include "app/data/column_choice.hpp"
#include "app/json.hpp"

namespace orrery {
namespace {

bool is_time(const WantedColumn& column) {
    return column.type == WantedColumn::Type::time;
}

bool has_even_index(const StoredTable& table) {
    const std::size_t rows = table.numbers.shape[0], width = table.numbers.shape[1];
    const auto interval = [&](std::size_t row) {
        return table.numbers[row * width].real() - table.numbers[(row - 1) * width].real();
    };
    for (std::size_t row = 2; row < rows; ++row) {
        if (!(std::abs(interval(row) - interval(1)) <= 0.15 * interval(1))) return false;  // Months count as even.
    }
    return true;
}

bool wants_index(const StoredTable& table, const WantedColumns& wanted) {
    if (wanted.with_row_labels && !table.dates.contains(0)) return true;
    if (!table.dates.contains(0) || table.dates.size() > 1) return false;
    const bool lacks_times =
        form_of_width(wanted, table.numbers.shape[1] - 1) == nullptr &&
        std::ranges::any_of(wanted.forms, [](const auto& form) { return std::ranges::any_of(form, is_time); });
    const bool refuses_times =
        std::ranges::any_of(wanted.not_left_over, [](const auto& entry) { return is_time(entry.first); });
    return wanted.with_times || lacks_times || (refuses_times && !has_even_index(table));
}

}  // namespace

void describe_columns(StoredTable& table, const std::string& json) {
    const char* hint =
        R"(Give {"names": […], "dates": [COLUMN, …], "texts": [[COLUMN, [TEXT, …]], …], "has_index": false}.)";
    try {
        const Json columns = Json::parse(json);
        table.names = columns.value("names", table.names);
        table.dates = columns.value("dates", table.dates);
        table.texts = columns.value("texts", table.texts);
        table.has_index = columns.value("has_index", false);
    } catch (const Json::exception& error) {
        throw InputError(error.what(), hint);
    }
    const Shape& shape = table.numbers.shape;
    const auto fits = [&](const auto& entry) { return entry.first < shape[1] && entry.second.size() == shape[0]; };
    if (shape.size() != 2 || is_complex(table.numbers.element) || shape[1] < (table.has_index ? 2 : 1) ||
        (!table.names.empty() && table.names.size() != shape[1]) ||
        (!table.dates.empty() && *table.dates.rbegin() >= shape[1]) || !std::ranges::all_of(table.texts, fits))
        throw InputError("the description of the columns does not fit a real matrix of this shape", hint);
}

void drop_unwanted_index(StoredTable& table, const WantedColumns& wanted) {
    if (!table.has_index || wants_index(table, wanted)) return;
    const std::size_t rows = table.numbers.shape[0], row_bytes = (table.numbers.shape[1] - 1) * sizeof(double);
    StoredTable rest{Array(ElementType::float64, {rows, table.numbers.shape[1] - 1})};
    for (std::size_t row = 0; row < rows; ++row)
        std::copy_n(&table.numbers.bytes[row * row_bytes + (row + 1) * sizeof(double)], row_bytes,
                    &rest.numbers.bytes[row * row_bytes]);
    if (!table.names.empty()) rest.names.assign(table.names.begin() + 1, table.names.end());
    if (std::ranges::count(rest.names, "") == std::ssize(rest.names)) rest.names.clear();
    for (const std::size_t column : table.dates) {
        if (column > 0) rest.dates.insert(column - 1);
    }
    for (auto& [column, texts] : table.texts) {
        if (column > 0) rest.texts[column - 1] = std::move(texts);
    }
    table = std::move(rest);
}

}  // namespace orrery
