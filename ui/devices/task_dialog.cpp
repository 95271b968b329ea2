#include "ui/devices/task_dialog.hpp"

#include <QHBoxLayout>
#include <QPushButton>

#include "ui/background_worker.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

TaskDialog::TaskDialog(const QString& title, QWidget* parent)
    : QDialog(parent), footer(new QHBoxLayout), status(plain_label()), stop_button_(new QPushButton("Stop")) {
    setWindowTitle(title);
    auto* closer = new QPushButton("Close");
    status->setObjectName("trial status");
    status->setWordWrap(true);
    stop_button_->setEnabled(false);
    footer->addWidget(status, 1);
    footer->addWidget(stop_button_);
    footer->addWidget(closer);
    connect(stop_button_, &QPushButton::clicked, this, [this] { stop_ = true; });
    connect(closer, &QPushButton::clicked, this, &QDialog::reject);
}

void TaskDialog::done(int result) {
    QDialog::done(result);
    stop_ = is_closed_ = true;
    if (!worker_.joinable()) deleteLater();
}

void TaskDialog::post_to_gui(const std::function<void()>& call) {
    post(this, call);
}

void TaskDialog::start(std::function<void(const std::atomic<bool>&)> work, std::function<void(bool)> ended) {
    stop_ = false;
    stop_button_->setEnabled(true);
    worker_ = std::jthread([this, work = std::move(work), ended = std::move(ended)] {
        QString failure;
        try {
            work(stop_);
        } catch (const std::exception& error) {
            failure = error.what();
        }
        post_to_gui([this, ended, failure, was_stopped = stop_.load()] {
            worker_.join();
            stop_button_->setEnabled(false);
            ended(!was_stopped && failure.isEmpty());
            if (!failure.isEmpty()) status->setText("Failed: " + failure);
            if (is_closed_) deleteLater();
        });
    });
}

}  // namespace orrery::ui
