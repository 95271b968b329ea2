#pragma once

#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/result.hpp"

/// The default views of studies. `point` is the result that owns this catalogue, and is not yet shared between threads.
namespace orrery {

/// Whether `name` is the scale of any of the datasets.
bool is_an_axis(const std::vector<Dataset>& datasets, const std::string& name);

void add_fit_views(Catalogue& catalogue);
void add_optimum_views(Catalogue& catalogue);

/// Pages with the entries of `[analysis]` that are too large for the summary.
void add_analysis_views(Catalogue& catalogue, const Result& point);

/// The fallback when the model cannot present a run: a view of each dataset, chosen by its shape.
void add_plain_views(Catalogue& catalogue, const Result& point, const std::string& page);

/// The shape of a sweep, and the datasets that each of its points has.
struct SweepOutline {
    Shape points;
    std::vector<Dataset> own;
};

/// The state of each point, and the first few quantities against the sweep's axes.
void add_sweep_views(Catalogue& catalogue, const Result& point, const SweepOutline& outline);

}  // namespace orrery
