#pragma once

#include <QSplitter>

#include "ui/runs/message_panel.hpp"
#include "ui/setup/setup_panel.hpp"
#include "ui/views/view_area.hpp"
#include "ui/workspace.hpp"

namespace orrery::ui {

/// The panels around the views. Their sizes are remembered across restarts.
class PanelLayout : public QSplitter {
public:
    explicit PanelLayout(Workspace& workspace);
    ~PanelLayout() override;

    [[nodiscard]] SetupPanel& setup() const { return *setup_; }
    [[nodiscard]] ViewArea& views() const { return *views_; }

    /// Actions that show or hide each panel.
    [[nodiscard]] const QList<QAction*>& toggles() const { return toggles_; }
    void reset_layout();

private:
    void connect_messages(Workspace& workspace);
    void add_toggle(QWidget* panel, const QString& name);

    SetupPanel* setup_;
    ViewArea* views_;
    MessagePanel* messages_;
    QSplitter* middle_;
    QList<QAction*> toggles_;
};

}  // namespace orrery::ui
