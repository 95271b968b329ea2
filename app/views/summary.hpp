#pragma once

#include <memory>
#include <string>
#include <vector>
#include "app/views/result.hpp"

namespace orrery {

struct SummaryRow {
    std::string name, label, units;
    std::vector<double> values;  ///< One or a few. NaN if they cannot be computed.
};

/// The headline numbers of one run, such as `as_shown` gives: the best values of a fit, the model's own numbers, and
/// the small entries of `[analysis]`. Those that the run has not produced yet are left out.
std::vector<SummaryRow> summary_of(const std::shared_ptr<const Result>& run);

/// Whether an entry of `[analysis]` is so small that the summary shows it.
bool is_in_summary(const Dataset& entry);

}  // namespace orrery
