#pragma once

#include <memory>
#include <string>

#include "app/analysis/formulas.hpp"
#include "app/views/result.hpp"

/// Formulas with functions of axes, on a stored result. Their values are computed when they are read.
namespace orrery {

/// For formulas of one run, such as `as_shown` gives. It has the derived datasets too, and keeps the result alive.
analysis::Source source_of(const std::shared_ptr<const Result>& run);

/// The dataset `name`, with the values of `formula`, after the axes of its transforms that the source lacks. Any
/// thread may read them. Throws InputError.
std::vector<Derived> formula_datasets(analysis::Source source, const std::map<std::string, std::string>& entries,
                                      const std::string& name, const std::string& formula);

}  // namespace orrery
