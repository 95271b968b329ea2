#pragma once

#include "app/json.hpp"
#include "models/model.hpp"

/// The models' declarations, as `orrery models` and the API give them.
namespace orrery {

Json describe_model(const Model& model);
Json describe_models();

}  // namespace orrery
