#pragma once

#include "ui/drawing/scales.hpp"

namespace orrery::ui {

bool shows_dates(const PlotAxis& plot_axis);

/// At most about `count` ticks at round clock or calendar times. The title supplies what the labels omit.
Ticks date_ticks(const PlotAxis& plot_axis, int count);

}  // namespace orrery::ui
