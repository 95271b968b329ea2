#pragma once

#include <QPainter>
#include "app/views/table.hpp"
#include "ui/drawing/figure_layout.hpp"

namespace orrery::ui {

/// Tables as text, and in figures.

QString heading_text(const Table::Column& column);
QString cell_text(const Table::Column& column, double value);

/// Reads as many rows as a figure could show. Throws InputError.
void load_table(const PlotRequest& request, Drawing& drawing);

/// The rows that fit, and how many do not.
void paint_table(QPainter& painter, const Drawing& drawing, const FigureLayout& layout);

}  // namespace orrery::ui
