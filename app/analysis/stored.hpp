#pragma once

#include "app/analysis/formulas.hpp"
#include "app/results/result_reading.hpp"

namespace orrery {

/// For formulas of a stored result, whose project is `tree`. A fit's have no parameters, since it has changed them.
/// Throws InputError, also for a sweep.
analysis::Source stored_source(const Value& tree, std::vector<Dataset> datasets, const Counts& counts,
                               decltype(analysis::Source::read) read);

}  // namespace orrery
