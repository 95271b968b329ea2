#pragma once

#include "app/analysis/formulas.hpp"
#include "app/project/project.hpp"

/// A project's `[analysis]`: formulas that become datasets when a run ends.
namespace orrery {

/// Their names, in the project's order.
std::vector<std::string> analysis_names(const Value& tree);

/// Whether `[analysis]` has made this dataset: an entry, or the axis of a transform.
bool is_from_analysis(const Value& tree, const std::string& dataset);

/// For formulas of these datasets, of a run of the valid project `tree`. The caller sets its `read`.
analysis::Source source_for(const Value& tree, const Scope& parameters, std::vector<Dataset> datasets);

/// The problem's datasets, and then those of the project's analysis. Throws InputError for a wrong formula.
std::vector<Dataset> all_datasets(const Project& project, const Problem& problem);

/// Computes the entries from a complete run, whose own datasets `source` has. One that fails gives a warning, and has
/// no valid entries, or is NaN if it is one number.
void analyse(const Project& project, const analysis::Source& source, Sink& sink);

}  // namespace orrery
