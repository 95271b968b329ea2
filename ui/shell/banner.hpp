#pragma once

#include <QWidget>
#include <functional>

namespace orrery::ui {

/// Notices above the views, each with buttons for the possible responses.
class Banner : public QWidget {
public:
    struct Offer {
        QString text;
        std::function<void()> action;
    };

    Banner();

    /// Replaces any notice on the same topic. Each of its buttons dismisses it.
    void post(const QString& topic, const QString& text, const std::vector<Offer>& offers);
    void withdraw(const QString& topic);
};

}  // namespace orrery::ui
