#include "ui/shell/banner.hpp"

#include <QPushButton>
#include <QVBoxLayout>

#include "ui/strings.hpp"

namespace orrery::ui {

Banner::Banner() {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void Banner::post(const QString& topic, const QString& text, const std::vector<Offer>& offers) {
    withdraw(topic);
    auto* notice = new QWidget;
    notice->setObjectName(topic);
    notice->setAutoFillBackground(true);
    QPalette wash;
    wash.setColor(QPalette::Window, QColor(0xF0, 0xB0, 0x30, 70));
    notice->setPalette(wash);
    auto* row = new QHBoxLayout(notice);
    row->setContentsMargins(10, 4, 6, 4);
    row->setSpacing(6);
    QLabel* label = plain_label(text);
    label->setWordWrap(true);
    row->addWidget(label, 1);
    for (const Offer& offer : offers) {
        auto* button = new QPushButton(offer.text);
        row->addWidget(button);
        connect(
            button, &QPushButton::clicked, this,
            [this, topic, action = offer.action] {
                withdraw(topic);
                if (action) action();
            },
            Qt::QueuedConnection);
    }
    layout()->addWidget(notice);
}

void Banner::withdraw(const QString& topic) {
    if (auto* notice = findChild<QWidget*>(topic, Qt::FindDirectChildrenOnly)) {
        notice->setObjectName("");
        notice->hide();
        notice->deleteLater();
    }
}

}  // namespace orrery::ui
