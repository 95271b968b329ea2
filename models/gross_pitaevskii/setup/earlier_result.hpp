#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// The grid of the result from which `initial` is taken, by its stored axes. Nothing for other data.
std::optional<Box> earlier_box(const Setting& initial);

/// The data of `initial`, resampled if it is from a result on another grid. Refuses where that would change the state.
Setting::Data on_this_grid(const Setting& initial, const Setup& setup);

}  // namespace orrery::gp
