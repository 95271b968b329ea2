#pragma once

#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/result.hpp"

/// The default views of studies. `point` is the result that owns this catalogue, and is not yet shared between threads.
namespace orrery {

/// Whether `name` is the scale of any of the datasets.
bool is_an_axis(const std::vector<Dataset>& datasets, const std::string& name);

void add_fit_views(Catalogue& catalogue);
void add_optimum_views(Catalogue& catalogue);

/// A page with the entries of `[analysis]`: a table of those that are one number, and a view of each other.
void add_analysis_views(Catalogue& catalogue, const Result& point);

/// The fallback when the model cannot present a run: a view of each dataset, chosen by its shape.
void add_plain_views(Catalogue& catalogue, const Result& point, const std::string& page);

/// The state of each point, and the first few quantities against the sweep's axes.
void add_sweep_views(Catalogue& catalogue, const Result& point, const SweepLayout& layout);

}  // namespace orrery
