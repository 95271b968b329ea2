#pragma once

#include "models/model.hpp"

namespace orrery::gp {

std::unique_ptr<Problem> make_problem(const Setting& setup, const Parameters& parameters);

}  // namespace orrery::gp
