#include "ui/devices/trial_dialog.hpp"

#include <QHBoxLayout>
#include <QPushButton>

#include "ui/background.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

TrialDialog::TrialDialog(const QString& title, QWidget* parent)
    : QDialog(parent), footer(new QHBoxLayout), status(plain_label()), stopper_(new QPushButton("Stop")) {
    setWindowTitle(title);
    auto* closer = new QPushButton("Close");
    status->setObjectName("trial status");
    status->setWordWrap(true);
    stopper_->setEnabled(false);
    footer->addWidget(status, 1);
    footer->addWidget(stopper_);
    footer->addWidget(closer);
    connect(stopper_, &QPushButton::clicked, this, [this] { stop_ = true; });
    connect(closer, &QPushButton::clicked, this, &QDialog::reject);
}

void TrialDialog::done(int result) {
    QDialog::done(result);
    stop_ = is_closed_ = true;
    if (!worker_.joinable()) deleteLater();
}

void TrialDialog::later(const std::function<void()>& call) {
    post(this, call);
}

void TrialDialog::start(std::function<void(const std::atomic<bool>&)> work, std::function<void(bool)> ended) {
    stop_ = false;
    stopper_->setEnabled(true);
    worker_ = std::jthread([this, work = std::move(work), ended = std::move(ended)] {
        QString failure;
        try {
            work(stop_);
        } catch (const std::exception& error) {
            failure = error.what();
        }
        later([this, ended, failure, was_stopped = stop_.load()] {
            worker_.join();
            stopper_->setEnabled(false);
            ended(!was_stopped && failure.isEmpty());
            if (!failure.isEmpty()) status->setText("Failed: " + failure);
            if (is_closed_) deleteLater();
        });
    });
}

}  // namespace orrery::ui
