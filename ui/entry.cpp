#include <QApplication>
#include <array>
#include <clocale>

#include "app/version.hpp"
#include "ui/main_window.hpp"

/// What the binary calls once it has loaded this module. `file` may be empty.
extern "C" int orrery_window_main(char* program, const char* file) {
    int count = 1;
    std::array<char*, 2> arguments{program, nullptr};
    const QApplication application(count, arguments.data());
    std::setlocale(LC_NUMERIC, "C");  // Qt has just set the user's, in which C reads "1.5" as 1.
    QApplication::setOrganizationName("orrery");
    QApplication::setApplicationName("orrery");
    QApplication::setApplicationDisplayName("Orrery");
    QApplication::setApplicationVersion(orrery::program_version());

    orrery::ui::MainWindow window;
    window.show();
    if (*file == '\0' || !window.open(file)) window.open_example("vortex-lattice");
    return QApplication::exec();
}
