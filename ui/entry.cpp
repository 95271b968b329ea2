#include "ui/application.hpp"
#include "ui/export/figure_files.hpp"
#include "ui/main_window.hpp"

// The entry points that the binary calls after loading this module.

/// `file` may be empty.
extern "C" int orrery_window_main(char* program, const char* file) {
    const orrery::ui::Application application(program);
    orrery::ui::MainWindow window;
    window.show();
    if (*file != '\0') QTimer::singleShot(0, &window, [&] { window.files().open(file); });
    return QApplication::exec();
}

extern "C" void orrery_export_figure(char* program, const orrery::ExportRequest& request) {
    // Qt's warnings concern the desktop, which is not needed here.
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
        if (type == QtFatalMsg) std::fprintf(stderr, "%s\n", qPrintable(text));
    });
    const orrery::ui::Application application(program, false);
    orrery::ui::export_figure(request);
}
