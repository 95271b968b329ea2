#include "ui/runs/runs_panel.hpp"

#include <QClipboard>
#include <QGuiApplication>
#include <QListWidget>
#include <QPainter>
#include <QPlainTextEdit>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QVBoxLayout>

#include <QInputDialog>
#include "app/export/output_guard.hpp"
#include "app/project/changes.hpp"
#include "app/results/caveats.hpp"
#include "compute/base/text.hpp"
#include "ui/runs/run_files.hpp"
#include "ui/runs/run_labels.hpp"
#include "ui/shell/questions.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

struct Entry {
    fs::path path;
    QString mark, facts, details;
    const Value* settings = nullptr;
};

const Value* settings_in(const Job& job) {
    return job.settings.is_absent() ? nullptr : &job.settings;
}

Entry entry_for(const PastRun& run) {
    const QString file = qt(run.path.string());
    if (!run.problem.empty()) return {run.path, "✗", "cannot be read", qt(run.problem)};
    const Attributes& facts = run.attributes;
    Entry entry{
        run.path, "✓", run_summary(run),
        file + "\n" + qt(facts.device + ", " + facts.precision) + "\n" + run.written.toString("yyyy-MM-dd HH:mm:ss"),
        &run.identity.settings};
    if (const auto caveats = caveats_of(facts); !caveats.empty()) {
        entry.mark = "⚠";
        entry.details += "\n\n" + qt(joined(caveats, "\n"));
        entry.facts =
            qt(facts.accepted.empty() ? "warning" : std::string(accepted_prefix) + checks_named_in(facts.accepted)) +
            " · " + entry.facts;
    }
    if (facts.status == "failed") entry.mark = "✗";
    if (facts.status == "interrupted") entry.mark = run.is_growing ? "●" : "■";
    if (facts.status != "complete") entry.facts = (facts.status == "failed" ? "failed · " : "stopped · ") + entry.facts;
    if (run.is_growing) entry.facts = "being written";
    return entry;
}

/// Paints the name and settings, and below them the details in a fainter colour.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {1, 2 * option.fontMetrics.height() + 8};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &option, painter, option.widget);
        const QStringList lines = index.data().toString().split('\n');
        QColor foreground = option.palette.color(
            option.state.testFlag(QStyle::State_Selected) ? QPalette::HighlightedText : QPalette::Text);
        QRect place = option.rect.adjusted(6, 4, -2, 0);
        for (const QString& line : lines) {
            painter->setPen(foreground);
            painter->drawText(place, Qt::AlignTop, option.fontMetrics.elidedText(line, Qt::ElideRight, place.width()));
            place.adjust(option.fontMetrics.horizontalAdvance("✓ "), option.fontMetrics.height(), 0, 0);
            foreground.setAlpha(175);
        }
    }
};

}  // namespace

RunsPanel::RunsPanel(Workspace& workspace)
    : workspace_(workspace), list_(new QListWidget), differences_(new QPlainTextEdit) {
    list_->setObjectName("runs");
    list_->setAccessibleName("Runs");
    list_->setFrameShape(QFrame::NoFrame);
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list_->setItemDelegate(new TwoLineDelegate(list_));
    list_->setUniformItemSizes(true);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);
    differences_->setObjectName("differences");
    differences_->setAccessibleName("What differs");
    differences_->setReadOnly(true);
    differences_->setFrameShape(QFrame::NoFrame);
    differences_->setTabChangesFocus(true);
    add_actions();
    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(2, 2, 2, 2);
    for (QAction* action : {restore_, resume_}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        buttons->addWidget(button);
    }
    buttons->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(list_, 3);
    layout->addLayout(buttons);
    layout->addWidget(differences_, 2);

    connect(&workspace.history, &RunHistory::changed, this, &RunsPanel::list_runs);
    connect(&workspace.queue, &RunQueue::changed, this, &RunsPanel::list_runs);
    connect(&workspace.selection, &RunSelection::changed, this, &RunsPanel::show_selection);
    connect(&workspace.document, &Document::changed, this, &RunsPanel::show_selection);
    connect(list_, &QListWidget::itemSelectionChanged, this, &RunsPanel::take_selection);
    list_runs();
}

void RunsPanel::add_actions() {
    restore_ = list_->addAction("Restore settings", this, [this] { workspace_.restore_settings(*chosen_run()); });
    restore_->setToolTip("Give the project this run's settings. This can be undone.");
    resume_ = list_->addAction("Resume", this, [this] { workspace_.resume(*chosen_run()); });
    resume_->setToolTip("Continue from where this run stopped");
    rename_ = list_->addAction("Rename…", Qt::Key_F2, this, &RunsPanel::rename_chosen);
    rename_->setShortcutContext(Qt::WidgetShortcut);
    list_->addAction("Copy path", this, [this] {
        if (!chosen().empty()) QGuiApplication::clipboard()->setText(qt(chosen()[0].string()));
    });
    delete_ = list_->addAction("Delete…", QKeySequence::Delete, this, &RunsPanel::delete_chosen);
    delete_->setShortcutContext(Qt::WidgetShortcut);
}

RunSelection::Paths RunsPanel::chosen() const {
    RunSelection::Paths paths;
    for (const QListWidgetItem* item : list_->selectedItems())
        paths.emplace_back(item->data(Qt::UserRole).toByteArray().toStdString());
    return paths;
}

const PastRun* RunsPanel::chosen_run() const {
    const PastRun* run = chosen().size() == 1 ? workspace_.history.find(chosen()[0]) : nullptr;
    return run != nullptr && run->problem.empty() ? run : nullptr;
}

void RunsPanel::list_runs() {
    const RunQueue& queue = workspace_.queue;
    std::vector<Entry> entries;
    for (const Job& job : queue.waiting()) {
        if (!job.is_live) entries.insert(entries.begin(), {job.output, "○", "queued", {}, settings_in(job)});
    }
    if (const Job* job = queue.current()) {
        const PastRun* run = workspace_.history.find(job->output);
        entries.push_back({job->output, "●", queue.is_paused() ? "paused" : "running", qt(job->output.string()),
                           run != nullptr ? &run->identity.settings : settings_in(*job)});
    }
    for (const PastRun& run : workspace_.history.runs()) {
        if (std::ranges::count(entries, run.path, &Entry::path) == 0) entries.push_back(entry_for(run));
    }
    std::vector<const Value*> settings;
    for (const Entry& entry : entries) {
        if (entry.settings != nullptr) settings.push_back(entry.settings);
    }
    QStringList labels = distinguishing_labels(settings);

    const RunSelection::Paths before = chosen();
    const QScopedValueRollback updating(is_updating_, true);
    while (list_->count() > std::ssize(entries)) delete list_->item(list_->count() - 1);
    for (int row = 0; const Entry& entry : entries) {
        QListWidgetItem* item = row++ < list_->count() ? list_->item(row - 1) : new QListWidgetItem(list_);
        const QString label = entry.settings != nullptr ? labels.takeFirst() : "";
        item->setText(entry.mark + " " + run_name(entry.path).simplified() + "  " + label + "\n" + entry.facts);
        item->setToolTip(as_rich_text((label + "\n" + entry.details).trimmed()));
        item->setData(Qt::UserRole, QByteArray::fromStdString(entry.path));
    }
    if (chosen() != before) mark(before);
    show_selection();
}

void RunsPanel::mark(const RunSelection::Paths& paths) {
    const QScopedValueRollback updating(is_updating_, true);
    list_->clearSelection();
    for (const fs::path& path : paths) {
        const auto found = list_->model()->match(list_->model()->index(0, 0), Qt::UserRole,
                                                 QByteArray::fromStdString(path), 1, Qt::MatchExactly);
        if (!found.isEmpty()) list_->selectionModel()->select(found[0], QItemSelectionModel::Select);
    }
}

void RunsPanel::take_selection() {
    if (is_updating_) return;
    shown_ = chosen();
    std::erase_if(shown_, [&](const fs::path& path) {
        return std::ranges::count(workspace_.queue.waiting(), path, &Job::output) > 0;
    });
    if (shown_.empty() && !chosen().empty()) shown_ = workspace_.selection.selected();
    ViewState::Further further;
    for (std::size_t k = 2; k < shown_.size(); ++k) further.emplace_back(shown_[k], run_name(shown_[k]));
    workspace_.view_state.set_further(std::move(further));
    if (shown_.size() > 2) shown_.resize(2);
    workspace_.selection.select(shown_);
}

void RunsPanel::show_selection() {
    const RunSelection::Paths& selected = workspace_.selection.selected();
    if (std::exchange(shown_, selected) != selected || chosen().empty()) {
        mark(selected);
        workspace_.view_state.set_further({});
    }
    const PastRun* only = chosen_run();
    const Job* running = workspace_.queue.current();
    const bool holds_running = running != nullptr && std::ranges::count(chosen(), running->output) > 0;
    restore_->setEnabled(only != nullptr);
    rename_->setEnabled(only != nullptr && !holds_running && only->path.parent_path().extension() == ".runs");
    resume_->setEnabled(only != nullptr && only->can_resume && !holds_running &&
                        std::ranges::count(workspace_.queue.waiting(), only->path, &Job::output) == 0);
    delete_->setEnabled(!chosen().empty() && !holds_running);
    if (const QString text = describe_selected(); text != differences_->toPlainText()) differences_->setPlainText(text);
}

QString RunsPanel::describe_selected() const {
    if (list_->count() == 0) return "No runs yet. Press Run, or F5.";
    std::vector<const PastRun*> runs;
    for (const fs::path& path : workspace_.selection.selected()) {
        const PastRun* run = workspace_.history.find(path);
        if (run != nullptr && !run->problem.empty()) return qt(run->problem);
        if (run != nullptr) runs.push_back(run);
    }
    if (runs.empty()) return "Select a run to see it, or Ctrl-click two to compare them.";
    const bool are_two = runs.size() == 2;
    QString text = differences_text(runs[0]->identity.settings, run_name(runs[0]->path),
                                    are_two ? runs[1]->identity.settings : settings_of(workspace_.document.tree()),
                                    are_two ? run_name(runs[1]->path) : "Now");
    const auto& other = are_two ? runs[1]->identity : workspace_.selection.identity();
    if (other && other->input_hashes != runs[0]->identity.input_hashes)
        return ("The data files differ in their contents.\n" + text).trimmed();
    if (!text.isEmpty()) return text;
    return are_two ? "These runs have the same settings."
                   : "This run has the project's settings.\n\nCtrl-click another to compare them.";
}

void RunsPanel::rename_chosen() {
    const fs::path path = chosen_run()->path;
    const QString name =
        QInputDialog::getText(this, "Rename " + run_name(path), "Name, also for legends:", QLineEdit::Normal,
                              has_own_name(path) ? run_name(path) : "")
            .simplified();
    if (name.isEmpty() || name == run_name(path)) return;
    try {
        refuse_inputs({path}, files_named_by(workspace_.document.text(), workspace_.document.path()), {});
        workspace_.rename(path, name);
    } catch (const InputError&) {
        show_error_box(this, "The run was not renamed.", "The project reads it as data, under its present name.");
    } catch (const std::system_error& error) {
        show_error_box(this, "The run was not renamed.", error.what());
    }
}

void RunsPanel::delete_chosen() {
    RunSelection::Paths paths = chosen();
    for (const fs::path& path : paths) workspace_.queue.cancel(path);
    std::erase_if(paths, [&](const fs::path& path) { return workspace_.history.find(path) == nullptr; });
    const auto names = [&] {
        QStringList all;
        for (const fs::path& path : paths) all.append(run_name(path));
        return all.join(", ");
    };
    if (paths.empty() || ask(this, "Delete " + names() + "?", "The result files go to the trash.", {"Delete"}) != 0)
        return;
    try {
        std::erase_if(paths, trash_run);
        if (!paths.empty() && confirm(this, "Delete " + names() + " for good?",
                                      "There is no trash on that disk, so this cannot be undone.", "Delete for good"))
            std::ranges::for_each(paths, remove_run);
    } catch (const std::system_error& error) {
        show_error_box(this, "A run could not be deleted.", error.what());
    }
    workspace_.history.scan();
}

}  // namespace orrery::ui
