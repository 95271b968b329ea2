#pragma once

#include "models/gross_pitaevskii/setup.hpp"
#include "models/presentation.hpp"

namespace orrery::gp {

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::gp
