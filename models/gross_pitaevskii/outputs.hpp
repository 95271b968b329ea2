#pragma once

#include "models/gross_pitaevskii/setup.hpp"
#include "models/sink.hpp"
#include "models/view.hpp"

namespace orrery::gp {

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);
std::vector<View> views_of(const Setup& setup);

}  // namespace orrery::gp
