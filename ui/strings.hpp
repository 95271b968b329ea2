#pragma once

#include <QLabel>
#include <QString>
#include <string_view>

namespace orrery::ui {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// For places where Qt would take text for HTML: it then shows as it is, and wraps.
inline QString as_rich_text(const QString& plain) {
    return "<qt>" + plain.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

inline QLabel* plain_label(const QString& text = {}) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    return label;
}

inline bool is_dark(const QPalette& palette) {
    return palette.base().color().lightness() < 128;
}

inline QColor error_colour(const QPalette& palette) {
    return is_dark(palette) ? QColor(0xFF, 0x8A, 0x80) : QColor(0xB7, 0x1C, 0x1C);
}

}  // namespace orrery::ui
