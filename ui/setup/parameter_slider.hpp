#pragma once

#include <QSlider>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Varies a parameter between 0 and twice its last typed value, in round steps of its own unit. It is disabled for a
/// formula.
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
