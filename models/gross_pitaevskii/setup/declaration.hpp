#pragma once

#include "models/model.hpp"

namespace orrery::gp {

Model declare_model();

}  // namespace orrery::gp
