#pragma once

#include "app/views/result.hpp"

namespace orrery {

/// The result in a file, with one more dataset: this formula of `[analysis]`, under its own text as the name. Only one
/// thread may read that. Throws InputError.
std::shared_ptr<const Result> with_formula(const std::shared_ptr<const Result>& result, const std::string& formula);

}  // namespace orrery
