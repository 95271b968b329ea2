#pragma once

#include <QFont>
#include <QPainter>
#include <QString>

namespace orrery::ui {

/// Text in figures. Between dollar signs it takes TeX's `_`, `^`, braces, Greek letters and a few symbols.

double text_width(const QFont& font, const QString& text);

/// On one line, with the painter's pen and font.
void write_at(QPainter& painter, QPointF anchor, Qt::Alignment side, const QString& text);

/// Shortened to fit, unless it has mathematics.
QString elided(const QFont& font, const QString& text, double room);

/// For widgets, as far as Unicode can show it.
QString without_markup(const QString& text);

}  // namespace orrery::ui
