#pragma once

#include "app/study/fit/fit_settings.hpp"
#include "app/study/study.hpp"

namespace orrery {

/// Runs a whole fit. See `Study::run`.
void run_fit(const Project& project, const FitSettings& settings, StudySink& sink, RunLoop& loop);

}  // namespace orrery
