#pragma once

#include <memory>
#include <string>
#include "app/views/result.hpp"

namespace orrery {

/// The result as if its run had ended with the `[analysis]` of this project. Entries that are new or have changed are
/// computed when they are read, also at each point of a sweep. One that cannot be computed throws InputError then.
std::shared_ptr<const Result> reanalysed(const std::shared_ptr<const Result>& result, const Value& project);

/// The same with one more dataset: this formula, under its own text as the name. Throws InputError.
std::shared_ptr<const Result> with_formula(const std::shared_ptr<const Result>& result, const std::string& formula);

}  // namespace orrery
