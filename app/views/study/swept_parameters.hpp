#pragma once

#include <set>
#include "app/views/result.hpp"

namespace orrery {

/// The values of a stored project's `[parameters]`. Throws InputError.
Scope parameters_in(const Value& tree, const std::string& file);

/// Adds the entries of a table of formulas that use any of these names, directly or through others.
void add_dependents(const Value& table, std::set<std::string>& names);

/// `all_NAME` for each parameter that a sweep varies or that depends on one: its value at every point.
std::vector<Derived> swept_parameters(const std::shared_ptr<const Result>& sweep);

}  // namespace orrery
