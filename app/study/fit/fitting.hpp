#pragma once

#include "app/study/fit/fit_terms.hpp"
#include "app/study/study.hpp"

namespace orrery {

/// One fit, from its first run to its last. Returns false if the sink stopped it.
bool conduct_fit(const Project& project, const FitTerms& terms, StudySink& sink, const Checkpoint* resume);

}  // namespace orrery
