#pragma once

#include "app/study/study.hpp"

namespace orrery {

/// `keys` is the bound `[study]`. Throws InputError.
std::shared_ptr<const Study> read_fit(const Project& project, const Setting& keys);

}  // namespace orrery
