#pragma once

#include "models/estimation/system.hpp"

/// The data columns for states and measurements. `setup` is the table that holds `motion` and `sensor`.
namespace orrery::estimation {

std::vector<WantedColumn> state_columns(const Setting& setup);

/// Angles without a unit are in the sensor's `angle_unit`.
std::vector<WantedColumn> measured_columns(const Setting& setup);

/// Records whether the measured angles have a known unit. `others` columns precede the measurement in `data`. Throws
/// InputError if the data are in degrees and an angle's standard deviation has no unit, which would be ambiguous.
void resolve_angle_units(Sensor& sensor, const Setting& setup, const Setting& data, std::size_t others);

}  // namespace orrery::estimation
