#pragma once

#include <QWidget>
#include <functional>

namespace orrery::ui {

/// Notices above the views, each with buttons for what can be done about it.
class Banner : public QWidget {
public:
    struct Offer {
        QString text;
        std::function<void()> action;
    };

    Banner();

    /// In place of the notice on that topic, if there is one. Any of its buttons takes it away.
    void post(const QString& topic, const QString& text, const std::vector<Offer>& offers);
    void withdraw(const QString& topic);
};

}  // namespace orrery::ui
