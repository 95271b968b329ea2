#pragma once

#include "app/study/study.hpp"

namespace orrery {

/// The study of the kind `optimise`. Throws InputError.
std::shared_ptr<const Study> read_optimisation(const Project& project, const Setting& keys);

}  // namespace orrery
