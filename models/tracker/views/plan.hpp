#pragma once

#include "models/views/position_plots.hpp"

namespace orrery::tracker {

/// The view of the scene at the timeline's scan. Adds its derived datasets to `shown`. A 1-D scene is drawn against
/// time.
View plan_of(const std::vector<Dataset>& datasets, bool shows_sensor, Presentation& shown);

}  // namespace orrery::tracker
