#include "ui/shell/waiting.hpp"

#include <QCoreApplication>
#include <QProgressDialog>
#include <QTimer>
#include <future>

#include "app/export/export_request.hpp"
#include "compute/base/stopwatch.hpp"
#include "ui/shell/questions.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

void wait_for(QWidget* parent, const QString& activity, const std::function<void(const ReportProgress&)>& work) {
    std::atomic<double> share = 0;
    std::atomic<bool> cancelled = false;
    const ReportProgress report = [&](double done) {
        share = done;
        return !cancelled;
    };
    auto outcome = std::async(std::launch::async, work, report);

    QProgressDialog dialog(as_rich_text(activity), "Cancel", 0, 0, parent);
    dialog.reset();  // Otherwise it would show itself.
    dialog.setWindowModality(Qt::ApplicationModal);
    dialog.setAutoReset(false);
    QObject::connect(&dialog, &QProgressDialog::canceled, [&] { cancelled = true; });
    QTimer wake;
    wake.start(10);
    for (const Stopwatch clock; outcome.wait_for(std::chrono::seconds(0)) != std::future_status::ready;) {
        if (clock.seconds() > 0.4 && !cancelled) {
            dialog.show();
            dialog.setMaximum(share > 0 ? 1000 : 0);
            if (share > 0) dialog.setValue(qRound(1000 * share));
        }
        // Hold back user input until the modal dialog is visible.
        QCoreApplication::processEvents(
            QEventLoop::WaitForMoreEvents |
            (dialog.isVisible() ? QEventLoop::AllEvents : QEventLoop::ExcludeUserInputEvents));
    }
    outcome.get();
    if (cancelled) throw Cancelled();
}

bool attempt(QWidget* parent, const QString& activity, const QString& failure,
             const std::function<void(const ReportProgress&)>& work) {
    try {
        wait_for(parent, activity, work);
        return true;
    } catch (const Cancelled&) {
        return false;
    } catch (const std::system_error& error) {
        show_error_box(parent, failure, QString(error.what()) + "\nChoose another folder, or free some disk space.");
    } catch (const std::exception& error) {
        show_error_box(parent, failure, error.what());
    }
    return false;
}

}  // namespace orrery::ui
