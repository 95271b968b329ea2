#include "ui/drawing/table_painter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include "models/data/dates.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

QString heading_text(const Table::Column& column) {
    const std::string units = is_dated(column.units) ? "UTC" : column.units;
    return qt(units.empty() || units == "1" ? column.name : column.name + " (" + units + ")");
}

QString cell_text(const Table::Column& column, double value) {
    if (column.labels) return qt(column.label(value));
    if (is_dated(column.units)) return qt(format_date(value, column.decimals));
    return QString::number(value, 'g', value == std::round(value) ? 15 : 7);
}

void load_table(const PlotRequest& request, Drawing& drawing) {
    constexpr std::size_t max_rows = 200;
    const Table table(request.result, request.view.layers[0], request.position);
    const auto& columns = table.columns();
    drawing.table_rows = table.row_count();
    drawing.table.resize(1);
    for (const Table::Column& column : columns) drawing.table[0].append(heading_text(column));
    for (std::size_t k = 0; const double cell : table.read(0, std::min(table.row_count(), max_rows))) {
        if (k % columns.size() == 0) drawing.table.emplace_back();
        drawing.table.back().append(cell_text(columns[k++ % columns.size()], cell));
    }
}

void paint_table(QPainter& painter, const Drawing& drawing, const FigureLayout& layout) {
    const QFontMetricsF metrics(painter.font());
    QList<double> ends(drawing.table[0].size());
    for (const QStringList& row : drawing.table) {
        for (qsizetype k = 0; k < row.size(); ++k)
            ends[k] = std::max(ends[k], metrics.horizontalAdvance(row[k]) + 0.7 * layout.line);
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const double scale = std::min(1.0, layout.area.width() / ends.back()), step = 1.25 * layout.line;
    const auto room = std::max<qsizetype>(2, static_cast<qsizetype>(layout.area.height() / scale / step));
    const bool is_whole = static_cast<qsizetype>(drawing.table_rows) < std::min(room, drawing.table.size());
    const qsizetype shown = std::min(drawing.table.size(), is_whole ? room : room - 1);
    const auto top_of = [&](qsizetype row) { return step * static_cast<double>(row); };
    painter.save();
    painter.translate(layout.area.topLeft());
    painter.scale(scale, scale);
    for (const qsizetype row : {qsizetype{0}, qsizetype{1}, shown})
        painter.drawLine(QLineF(0, top_of(row), ends.back(), top_of(row)));
    const auto write = [&](qsizetype row, double end, const QString& text) {
        painter.drawText(QRectF(0, top_of(row), end - 2, step), Qt::AlignRight | Qt::AlignVCenter | Qt::TextSingleLine,
                         text);
    };
    for (qsizetype row = 0; row < shown; ++row) {
        for (qsizetype k = 0; k < ends.size(); ++k) write(row, ends[k], drawing.table[row][k]);
    }
    if (!is_whole)
        write(shown, ends.back(), QString("%1 more rows").arg(static_cast<qsizetype>(drawing.table_rows) + 1 - shown));
    painter.restore();
}

}  // namespace orrery::ui
