#include "ui/shell/panel_layout.hpp"

#include <QAction>
#include <QSettings>

#include "ui/devices/devices_panel.hpp"
#include "ui/runs/run_labels.hpp"
#include "ui/runs/runs_panel.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

PanelLayout::PanelLayout(Workspace& workspace)
    : setup_(new SetupPanel(workspace.document)),
      views_(new ViewArea(workspace.document, workspace.views, workspace.view_state)),
      messages_(new MessagePanel),
      middle_(new QSplitter(Qt::Vertical)) {
    auto* side = new QTabWidget;
    side->setDocumentMode(true);
    side->addTab(new RunsPanel(workspace), "Runs");
    side->addTab(new DevicesPanel(workspace), "Devices");
    side->setObjectName("side");
    middle_->addWidget(views_);
    middle_->addWidget(messages_);
    addWidget(setup_);
    addWidget(middle_);
    addWidget(side);
    middle_->setStretchFactor(0, 1);
    setStretchFactor(1, 1);
    middle_->setChildrenCollapsible(false);
    setChildrenCollapsible(false);
    add_toggle(setup_, "&Setup");
    add_toggle(side, "&Runs and devices");
    add_toggle(messages_, "&Problems and log");
    connect_messages(workspace);

    reset_layout();
    const QSettings settings;
    restoreState(settings.value("layout/columns").toByteArray());
    middle_->restoreState(settings.value("layout/rows").toByteArray());
    for (QAction* toggle : toggles_)
        toggle->setChecked(!settings.value("layout/hidden").toStringList().contains(toggle->iconText()));
}

PanelLayout::~PanelLayout() {
    if (!testAttribute(Qt::WA_Resized) || sizes()[1] == 0) return;  // It has never been shown.
    QStringList hidden;
    for (const QAction* toggle : toggles_) {
        if (!toggle->isChecked()) hidden.append(toggle->iconText());
    }
    QSettings settings;
    settings.setValue("layout/columns", saveState());
    settings.setValue("layout/rows", middle_->saveState());
    settings.setValue("layout/hidden", hidden);
}

void PanelLayout::add_toggle(QWidget* panel, const QString& name) {
    toggles_.append(new QAction(name, this));
    toggles_.back()->setCheckable(true);
    toggles_.back()->setChecked(true);
    connect(toggles_.back(), &QAction::toggled, panel, &QWidget::setVisible);
}

// The views take the remaining space.
void PanelLayout::reset_layout() {
    const int line = fontMetrics().height();
    for (QAction* toggle : toggles_) toggle->setChecked(true);
    setSizes({22 * line, 40 * line, 14 * line});
    middle_->setSizes({20 * line, 5 * line});
}

void PanelLayout::connect_messages(Workspace& workspace) {
    RunQueue& queue = workspace.queue;
    connect(&workspace.checker, &Checker::checked, setup_, &SetupPanel::show_check_result);
    connect(&workspace.checker, &Checker::checked, messages_, &MessagePanel::show_check_result);
    connect(&workspace.document, &Document::changed, this, [this, &queue] {
        if (queue.is_idle()) messages_->forget_run();
    });
    connect(&workspace.document, &Document::refused, messages_, &MessagePanel::report_failure);
    connect(&workspace.selection, &RunSelection::failed, messages_, &MessagePanel::report_failure);
    connect(&workspace.selection, &RunSelection::changed, this, [this, &workspace] {
        QStringList warnings;
        for (const auto& path : workspace.selection.selected()) {
            if (const PastRun* run = workspace.history.find(path)) warnings += warnings_of(*run);
        }
        messages_->show_warnings(warnings);
    });
    connect(messages_, &MessagePanel::error_chosen, setup_, &SetupPanel::reveal_error);
    connect(&queue, &RunQueue::began, this, [this](const Job& job) {
        messages_->forget_run();
        messages_->note("writing " + qt(job.output.string()));
    });
    connect(&queue, &RunQueue::noted, messages_, &MessagePanel::note);
    connect(&queue, &RunQueue::ended, this, [this](const Job& job, const RunOutcome& outcome) {
        const bool refused = outcome.attributes.status.empty();
        if (outcome.error.empty() || (refused && job.is_live)) return;
        toggles_.back()->setChecked(true);
        if (refused && !job.resumes && messages_->has_project_error()) {
            setup_->reveal_error();
        } else if (outcome.reason && !outcome.reason->place().key.empty()) {
            messages_->report_stop(*outcome.reason);
        } else {
            messages_->report_failure(qt(outcome.error));
        }
    });
}

}  // namespace orrery::ui
