#pragma once

#include <QListWidget>
#include <QPlainTextEdit>
#include <QTabWidget>

#include "ui/setup/checker.hpp"

namespace orrery::ui {

/// Lists the problems of the project and of the last run, and the log of all runs.
class MessagePanel : public QTabWidget {
    Q_OBJECT

public:
    MessagePanel();

    void show_check_result(const CheckResult& check_result);

    /// The warnings of the runs that the views show.
    void show_warnings(const QStringList& warnings);
    void forget_run();
    [[nodiscard]] bool has_project_error() const { return !of_project_.empty() && of_project_[0].is_error; }

    void note(const QString& text);
    void report_failure(const QString& text);
    void report_stop(const InputError& reason);

Q_SIGNALS:
    void error_chosen();

private:
    struct Problem {
        QString text;
        bool is_error;

        bool operator==(const Problem&) const = default;
    };
    void list_problems();

    QListWidget* problems_;
    QPlainTextEdit* log_;
    std::vector<Problem> of_project_, of_run_, of_shown_;
};

}  // namespace orrery::ui
