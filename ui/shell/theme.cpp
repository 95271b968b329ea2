#include "ui/shell/theme.hpp"

#include <QApplication>
#include <QSettings>
#include <QToolTip>

namespace orrery::ui {
namespace {

struct Colours {
    QColor window, base, button, text, quiet, line, highlight;
};

QPalette palette_of(const Colours& colours) {
    QPalette palette(colours.button, colours.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, colours.quiet);
    }
    palette.setColor(QPalette::Base, colours.base);
    palette.setColor(QPalette::ToolTipBase, colours.base);
    palette.setColor(QPalette::AlternateBase, colours.window);
    palette.setColor(QPalette::PlaceholderText, colours.quiet);
    palette.setColor(QPalette::Mid, colours.line);
    palette.setColor(QPalette::Highlight, colours.highlight);
    palette.setColor(QPalette::Link, colours.highlight);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Disabled, QPalette::Light, colours.window);  // The style embosses disabled text with it.
    return palette;
}

}  // namespace

const QStringList& theme_names() {
    static const QStringList names{"System", "Light", "Dark"};
    return names;
}

QString chosen_theme() {
    return QSettings().value("theme", theme_names()[0]).toString();
}

void set_theme(const QString& name) {
    static const Colours light{0xF1F2F4, 0xFFFFFF, 0xF6F7F8, 0x1B1E23, 0x6F7680, 0xCDD1D7, 0x2A72C7},
        dark{0x2B2E33, 0x1C1E22, 0x383C43, 0xE3E5E8, 0x949BA5, 0x464B53, 0x3A7FD0};
    static const bool system_is_dark = QApplication::palette().base().color().lightness() < 128;
    const QPalette palette = palette_of(name == "Dark" || (name != "Light" && system_is_dark) ? dark : light);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    if (name != chosen_theme()) QSettings().setValue("theme", name);
}

}  // namespace orrery::ui
