#pragma once

#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/result.hpp"

/// The default views of studies. `point` is the result that has this catalogue, and is not yet shared.
namespace orrery {

/// Whether it is the scale of one of them.
bool is_an_axis(const std::vector<Dataset>& datasets, const std::string& name);

void add_fit_views(Catalogue& catalogue);

/// Where the model cannot show a run: each dataset as its shape suggests.
void add_plain_views(Catalogue& catalogue, const Result& point, const std::string& page);

/// The points filling in, and the first few quantities against the axes.
void add_sweep_views(Catalogue& catalogue, const Result& point, const SweepLayout& layout);

}  // namespace orrery
