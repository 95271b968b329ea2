#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QToolBar>

#include "ui/devices/device_picker.hpp"
#include "ui/workspace.hpp"

namespace orrery::ui {

/// The toolbar: Run, Pause, Stop and Live, the device and precision, and the run's progress.
class RunBar : public QToolBar {
public:
    explicit RunBar(Workspace& workspace);

    /// For the Run menu.
    [[nodiscard]] QList<QAction*> commands() const { return {run_, pause_, stop_, stop_all_, live_}; }
    [[nodiscard]] DevicePicker& device_picker() const { return *device_; }

private:
    void add_commands();
    void show_queue();
    void show_progress(const Progress& progress);
    void show_outcome(const Job& job, const RunOutcome& outcome);

    Workspace& workspace_;
    QAction *run_ = nullptr, *pause_ = nullptr, *stop_ = nullptr, *stop_all_ = nullptr, *live_ = nullptr, *bar_slot_;
    DevicePicker* device_;
    QProgressBar* bar_;
    QLabel* status_;
};

}  // namespace orrery::ui
