#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/export/data_files.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/table.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "models/data/dates.hpp"

namespace orrery {
namespace {

std::string heading(const std::string& name, const std::string& units) {
    return csv_text(units.empty() || units == "1" || is_dated(units) ? name : fmt::format("{} ({})", name, units));
}

/// A negative integer cannot be a spreadsheet formula, so it needs no escape.
std::string csv_label(const std::string& label) {
    return label.size() > 1 && label[0] == '-' && label.find_first_not_of("0123456789", 1) == std::string::npos
               ? label
               : csv_text(label);
}

void write_labels(const ExportRequest& request, const WriteBytes& write) {
    std::string text = csv_text(request.dataset) + "\n";
    for (const std::string& label : request.result->labels(request.dataset)) text += csv_label(label) + "\n";
    write(text);
}

void write_table(const ExportRequest& request, const Layer& layer, const WriteBytes& write) {
    const Table table(request.result, layer, request.position);
    std::vector<std::string> headings;
    for (const Table::Column& column : table.columns()) headings.push_back(heading(column.name, column.units));
    write(joined(headings, ",") + "\n");
    constexpr std::size_t rows_at_once = 1U << 16U;
    for (std::size_t first = 0; first < table.row_count(); first += rows_at_once) {
        request.report(first, table.row_count());
        const auto cells = table.read(first, std::min(rows_at_once, table.row_count() - first));
        std::string text;
        for (std::size_t j = 0; j < cells.size(); ++j) {
            append_csv_cell(text, table.columns()[j % headings.size()], cells[j]);
            text += (j + 1) % headings.size() == 0 ? '\n' : ',';
        }
        write(text);
    }
}

struct Column {
    std::string name, units;
    std::vector<double> values;
    std::size_t repeats = 1, rows = values.size();  ///< A grid's coordinates are repeated.

    bool operator==(const Column&) const = default;
};

/// A heading that is already used gets its layer's name appended, and then a number.
std::string new_heading(const Column& column, const std::string& layer, const std::vector<std::string>& taken) {
    std::string found = heading(column.name, column.units);
    const std::string longer = column.name == layer ? layer : column.name + " of " + layer;
    for (int number = 1; std::ranges::count(taken, found) > 0; ++number)
        found = heading(number == 1 ? longer : fmt::format("{} {}", longer, number), column.units);
    return found;
}

/// Writes the layers side by side, with shared coordinates written once.
void write_layers(const ExportRequest& request, const View& view, const WriteBytes& write) {
    std::vector<Column> columns, last_axes;
    std::vector<std::string> headings;
    for (const Layer& layer : view.layers) {
        LayerData data = load_layer(*request.result, view, layer, request.position, false);
        std::vector<Column> axes;
        for (std::size_t repeats = 1; const Series& axis : data.axes) {
            axes.push_back({axis.symbol, axis.units, axis.values, repeats, data.value.values.size()});
            if (data.on_grid) repeats *= axis.values.size();
        }
        if (axes != last_axes) columns.insert(columns.end(), axes.begin(), axes.end());
        last_axes = std::move(axes);
        const std::string title = trimmed(layer.label).empty() ? layer.data : layer.label,
                          name = layer.label.empty() ? data.value.symbol : title;
        columns.push_back({name, data.value.units, std::move(data.value.values)});
        if (!data.errors.empty()) columns.push_back({name + " error", data.value.units, std::move(data.errors)});
        if (data.colour) columns.push_back({data.colour->symbol, data.colour->units, std::move(data.colour->values)});
        while (headings.size() < columns.size())
            headings.push_back(new_heading(columns[headings.size()], title, headings));
    }
    std::string text = joined(headings, ",") + "\n";
    const std::size_t rows = std::ranges::max_element(columns, {}, &Column::rows)->rows;
    std::vector<Table::Column> formats;
    for (const Column& column : columns)
        formats.push_back(
            {.units = column.units, .decimals = is_dated(column.units) ? date_decimals(column.values) : 0});
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t k = 0; k < columns.size(); ++k) {
            const Column& column = columns[k];
            if (row < column.rows)
                append_csv_cell(text, formats[k], column.values[row / column.repeats % column.values.size()]);
            text += k + 1 == columns.size() ? '\n' : ',';
        }
        if (text.size() < 1U << 20U) continue;
        request.report(row, rows);
        write(std::exchange(text, {}));
    }
    write(text);
}

}  // namespace

std::string csv_text(const std::string& text) {
    const std::string inert = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
    return inert.find_first_of(",;\"\t\r\n") == std::string::npos ? inert
                                                                  : '"' + replace_all(inert, "\"", "\"\"") + '"';
}

void append_csv_cell(std::string& text, const Table::Column& column, double cell) {
    if (column.labels) {
        text += csv_label(column.label(cell));
    } else if (is_dated(column.units)) {
        text += iso_date(cell, column.decimals);
    } else {
        fmt::format_to(std::back_inserter(text), "{}", cell);
    }
}

void write_csv(const ExportRequest& request) {
    write_file_in_pieces(request.output, [&](const WriteBytes& write) {
        // Without separators, a spreadsheet keeps the line in one cell, which starts with `#`.
        for (std::string& line : request.caveats()) {
            std::erase_if(line, [](char c) { return c == ',' || c == ';' || c == '"'; });
            write("# " + line + "\n");
        }
        if (request.result->has_labels(request.dataset)) {
            write_labels(request, write);
        } else if (!request.dataset.empty()) {
            Layer layer{.data = request.dataset};
            if (request.all_frames) layer.index = {along};
            write_table(request, layer, write);
        } else if (kind_of(*request.view) == View::Kind::table) {
            write_table(request, request.view->layers[0], write);
        } else {
            write_layers(request, *request.view, write);
        }
    });
}

}  // namespace orrery
