#pragma once

#include <QDialog>
#include <atomic>
#include <thread>

class QLabel;
class QPushButton;
class QHBoxLayout;

namespace orrery::ui {

/// A dialog that shows a long task's progress and can stop it. It deletes itself once it is closed and the task has
/// ended.
class TaskDialog : public QDialog {
public:
    TaskDialog(const QString& title, QWidget* parent);
    ~TaskDialog() override { stop_ = true; }

    void done(int result) override;

protected:
    /// `work` runs on its own thread. It must own everything it uses, but may call `post_to_gui`. `ended` receives
    /// whether the work completed.
    void start(std::function<void(const std::atomic<bool>& stop)> work, std::function<void(bool)> ended);

    /// Queues a call on the GUI thread, from the worker thread.
    void post_to_gui(const std::function<void()>& call);

    /// The status and the buttons.
    QHBoxLayout* footer;
    QLabel* status;

private:
    QPushButton* stop_button_;
    bool is_closed_ = false;
    std::atomic<bool> stop_ = false;
    std::jthread worker_;
};

}  // namespace orrery::ui
