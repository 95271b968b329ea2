#pragma once

#include <QLabel>
#include <QString>
#include <string_view>

#include "compute/base/error.hpp"

namespace orrery::ui {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// Escapes text for widgets that would interpret it as HTML, and lets it wrap.
inline QString as_rich_text(const QString& plain) {
    return "<qt>" + plain.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

/// Escapes `&`, which marks a shortcut in menus, tabs and buttons.
inline QString as_button_text(QString plain) {
    return plain.replace('&', "&&");
}

/// The error as two sentences, without its location.
inline QString cause_and_hint(const InputError& error) {
    const QString cause = qt(error.cause());
    return cause.left(1).toUpper() + cause.mid(1) + ". " + qt(error.hint());
}

inline QLabel* plain_label(const QString& text = {}) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    return label;
}

inline QLabel* secondary_label(const QString& text = {}) {
    QLabel* label = plain_label(text);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

template <class Widget>
Widget* in_bold(Widget* widget, double size = 1) {
    QFont font = widget->font();
    font.setBold(true);
    font.setPointSizeF(font.pointSizeF() * size);
    widget->setFont(font);
    return widget;
}

/// Legible on both light and dark backgrounds.
inline QColor error_colour() {
    return {0xE0, 0x45, 0x3A};
}

}  // namespace orrery::ui
