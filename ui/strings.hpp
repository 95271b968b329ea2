#pragma once

#include <QLabel>
#include <QString>
#include <string_view>

#include "compute/base/error.hpp"

namespace orrery::ui {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// For places where Qt would take text for HTML: it then shows as it is, and wraps.
inline QString as_rich_text(const QString& plain) {
    return "<qt>" + plain.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

/// For menus, tabs and buttons, where Qt would take `&` for a shortcut.
inline QString as_button_text(QString plain) {
    return plain.replace('&', "&&");
}

/// As two sentences, without its place.
inline QString cause_and_mend(const InputError& error) {
    const QString cause = qt(error.cause());
    return cause.left(1).toUpper() + cause.mid(1) + ". " + qt(error.hint());
}

inline QLabel* plain_label(const QString& text = {}) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    return label;
}

inline QLabel* quiet_label(const QString& text = {}) {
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

/// Can be read on a light ground and on a dark one.
inline QColor error_colour() {
    return {0xE0, 0x45, 0x3A};
}

}  // namespace orrery::ui
