#pragma once

#include "app/json.hpp"
#include "models/model.hpp"

/// The models' declarations as JSON, for `orrery models` and the API.
namespace orrery {

Json describe_model(const Model& model);
Json describe_models();

}  // namespace orrery
