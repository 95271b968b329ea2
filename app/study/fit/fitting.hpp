#pragma once

#include "app/study/fit/fit_settings.hpp"
#include "app/study/study.hpp"

namespace orrery {

/// Runs a whole fit. Returns false if the sink stopped it.
bool run_fit(const Project& project, const FitSettings& settings, StudySink& sink, const Checkpoint* resume);

}  // namespace orrery
