#pragma once

#include <QWidget>

#include "ui/runs/live_result.hpp"

namespace orrery::ui {

/// The drawing of one View, without its title.
class Plot : public QWidget {
public:
    virtual void draw(const Snapshot& snapshot) = 0;
    [[nodiscard]] virtual bool has_data() const = 0;
};

Plot* make_chart_plot(const View& view);
Plot* make_image_plot(const View& view);

/// Null if there is no OpenGL.
Plot* make_isosurface_plot(const View& view);

}  // namespace orrery::ui
