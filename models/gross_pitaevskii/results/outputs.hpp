#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"
#include "models/views/presentation.hpp"

namespace orrery::gp {

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::gp
