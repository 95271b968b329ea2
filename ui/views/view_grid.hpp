#pragma once

#include <QTimer>

#include "compute/base/stopwatch.hpp"
#include "ui/views/plot.hpp"

namespace orrery::ui {

/// A result's views, two abreast.
class ViewGrid : public QWidget {
public:
    ViewGrid();

    /// Null shows nothing.
    void follow(const std::shared_ptr<LiveResult>& live);

    /// Draws what is new, now or as soon as the last drawing has been paid for.
    void refresh();

    [[nodiscard]] const std::vector<Plot*>& plots() const { return plots_; }

private:
    void rebuild();
    void draw();

    std::shared_ptr<LiveResult> live_;
    std::vector<View> views_;
    std::vector<Plot*> plots_;
    std::vector<Snapshot> drawn_;
    QTimer next_drawing_;
    Stopwatch since_drawing_;
    double drawing_seconds_ = 0;
};

}  // namespace orrery::ui
