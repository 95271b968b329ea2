#pragma once

#include "app/run/convergence.hpp"
#include "ui/devices/task_dialog.hpp"
#include "ui/workspace.hpp"

class QDoubleSpinBox;
class QTableWidget;

namespace orrery::ui {

/// Checks the convergence of the current project, and offers the refinement with the largest effect.
class ConvergenceDialog : public TaskDialog {
public:
    ConvergenceDialog(Workspace& workspace, QWidget* parent);

private:
    [[nodiscard]] double tolerance() const;
    void show_changes();

    Convergence found_;
    bool completed_ = false;
    QTableWidget* table_;
    QDoubleSpinBox* percent_;
    QPushButton* apply_;
};

}  // namespace orrery::ui
