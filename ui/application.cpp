#include "ui/application.hpp"

#include <QPainter>
#include <QProxyStyle>
#include <QSvgRenderer>
#include <clocale>

#include "app/version.hpp"

#include "ui/shell/theme.hpp"

namespace orrery::ui {
namespace {

/// The Fusion style follows the palette on every desktop.
class PlainStyle : public QProxyStyle {
public:
    PlainStyle() : QProxyStyle("Fusion") {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* answer) const override {
        if (hint == SH_Slider_AbsoluteSetButtons) return Qt::LeftButton;  // A click on the timeline jumps there.
        return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, answer);
    }
};

/// Rendered here, since Qt's plugin for SVG icons may not be installed.
QImage application_icon() {
    QImage picture(128, 128, QImage::Format_ARGB32_Premultiplied);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    QSvgRenderer(QString(":/orrery.svg")).render(&painter);
    return picture;
}

}  // namespace

Application::Application(char* program, bool display)
    : arguments_{program, display ? nullptr : flag_.data(), platform_.data(), nullptr},
      count_(display ? 1 : 3),
      qt_(count_, arguments_.data()) {
    std::setlocale(LC_NUMERIC, "C");  // Qt has just set the user's locale, in which C may parse "1.5" as 1.
    QApplication::setOrganizationName("orrery");
    QApplication::setApplicationName("orrery");
    QApplication::setApplicationDisplayName("Orrery");
    QApplication::setApplicationVersion(program_version());
    if (!display) return;

    QApplication::setDesktopFileName("org.orrery.Orrery");
    QApplication::setWindowIcon(QPixmap::fromImage(application_icon()));
    set_theme(chosen_theme());
    QApplication::setStyle(new PlainStyle);
}

}  // namespace orrery::ui
