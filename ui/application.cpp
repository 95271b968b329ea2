#include "ui/application.hpp"

#include <QStyle>
#include <clocale>

#include "app/version.hpp"
#include "ui/shell/theme.hpp"

namespace orrery::ui {

Application::Application(char* program, bool display)
    : arguments_{program, display ? nullptr : flag_.data(), platform_.data(), nullptr},
      count_(display ? 1 : 3),
      qt_(count_, arguments_.data()) {
    std::setlocale(LC_NUMERIC, "C");  // Qt has just set the user's, in which C reads "1.5" as 1.
    QApplication::setOrganizationName("orrery");
    QApplication::setApplicationName("orrery");
    QApplication::setApplicationDisplayName("Orrery");
    QApplication::setApplicationVersion(program_version());
    if (!display) return;
    set_theme(chosen_theme());
    QApplication::setStyle("Fusion");  // It follows the palette, on any desktop.
}

}  // namespace orrery::ui
