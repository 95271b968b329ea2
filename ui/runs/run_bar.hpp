#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QToolBar>

#include "ui/devices/device_picker.hpp"
#include "ui/runs/runner.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Run and Stop, the device and the precision, and the progress of the run.
class RunBar : public QToolBar {
public:
    RunBar(Document& document, Runner& runner);

    [[nodiscard]] QAction* run_action() const { return run_; }
    [[nodiscard]] QAction* stop_action() const { return stop_; }
    [[nodiscard]] DevicePicker* device_picker() const { return device_; }

    /// The document as it would run now.
    [[nodiscard]] Draft draft() const { return {document_.text(), document_.path(), device_->overrides()}; }

private:
    void show_running(bool running);
    void show_progress(const Progress& progress);
    void show_outcome(const RunOutcome& outcome);

    Document& document_;
    QAction *run_, *stop_, *bar_slot_;
    DevicePicker* device_;
    QProgressBar* bar_;
    QLabel* status_;
};

}  // namespace orrery::ui
