#pragma once

#include <QSlider>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Moves a parameter between 0 and twice the value that was last typed, in round steps and in its own unit.
/// It is disabled for one that follows from others.
class ParameterSlider : public QSlider {
public:
    ParameterSlider(Document& document, KeyPath path);

protected:
    void wheelEvent(QWheelEvent* event) override;

private:
    void refresh();

    Document& document_;
    KeyPath path_;
    std::string shown_, unit_;
    double step_ = 0;
    bool is_moving_ = false;
};

}  // namespace orrery::ui
