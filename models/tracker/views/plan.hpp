#pragma once

#include "models/views/position_plots.hpp"

namespace orrery::tracker {

/// The scene at the timeline's scan, with the datasets that it derives. On one axis it is drawn against time.
View plan_of(const std::vector<Dataset>& datasets, bool shows_sensor, Presentation& shown);

}  // namespace orrery::tracker
