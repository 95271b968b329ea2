#pragma once

#include <QDialog>

#include "ui/workspace.hpp"

class QListWidget;
class QRadioButton;

namespace orrery::ui {

/// Packs the current project, its data and the ticked results.
class PackDialog : public QDialog {
public:
    PackDialog(Workspace& workspace, QWidget* parent);

    void accept() override;

private:
    Workspace& workspace_;
    QListWidget* results_;
    QRadioButton* as_zip_;
};

}  // namespace orrery::ui
