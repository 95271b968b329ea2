#include "ui/runs/message_panel.hpp"

#include <QTime>

#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// The error on one line, with only the name of the project's file.
QString brief(const InputError& error) {
    Place place = error.place();
    place.file = std::filesystem::path(place.file).filename();
    return qt(InputError(error.cause() + ".", error.hint(), place).what()).simplified();
}

}  // namespace

MessagePanel::MessagePanel() : problems_(new QListWidget), log_(new QPlainTextEdit) {
    setDocumentMode(true);
    setMinimumHeight(4 * fontMetrics().height());
    addTab(problems_, "Problems");
    addTab(log_, "Log");
    problems_->setObjectName("problems");
    problems_->setAccessibleName("Problems");
    problems_->setWordWrap(true);
    problems_->setIconSize({16, 16});
    problems_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    problems_->setFrameShape(QFrame::NoFrame);
    log_->setAccessibleName("Log");
    log_->setReadOnly(true);
    log_->setTabChangesFocus(true);
    log_->setMaximumBlockCount(10000);
    log_->setFrameShape(QFrame::NoFrame);
    connect(problems_, &QListWidget::itemActivated, this, &MessagePanel::error_chosen);
}

void MessagePanel::show_check_result(const CheckResult& check_result) {
    of_project_.clear();
    if (check_result.error) of_project_.push_back({brief(*check_result.error), true});
    for (const InputError& error : check_result.further_errors) of_project_.push_back({brief(error), true});
    for (const std::string& warning : check_result.warnings) of_project_.push_back({qt(warning), false});
    list_problems();
}

void MessagePanel::forget_run() {
    if (of_run_.empty()) return;
    of_run_.clear();
    list_problems();
}

void MessagePanel::note(const QString& text) {
    log_->appendPlainText(QTime::currentTime().toString("HH:mm:ss  ") + text);
}

void MessagePanel::show_warnings(const QStringList& warnings) {
    std::vector<Problem> problems;
    for (const QString& warning : warnings) problems.push_back({warning, false});
    if (std::exchange(of_shown_, problems) != problems) list_problems();
}

void MessagePanel::report_failure(const QString& text) {
    note(text);
    of_run_.push_back({text.simplified(), true});
    list_problems();
    setCurrentWidget(problems_);
}

void MessagePanel::report_stop(const InputError& reason) {
    report_failure(brief(reason));
}

void MessagePanel::list_problems() {
    problems_->clear();
    for (const auto* list : {&of_project_, &of_run_, &of_shown_}) {
        for (const auto& [text, is_error] : *list) {
            const auto says_it = [&own = text](const Problem& problem) { return own.endsWith(problem.text); };
            if (list != &of_project_ && std::ranges::any_of(of_project_, says_it)) continue;
            new QListWidgetItem(
                style()->standardIcon(is_error ? QStyle::SP_MessageBoxCritical : QStyle::SP_MessageBoxWarning), text,
                problems_);
        }
    }
    setTabText(0, problems_->count() == 0 ? "Problems" : QString("Problems (%1)").arg(problems_->count()));
}

}  // namespace orrery::ui
