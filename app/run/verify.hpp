#pragma once

#include "app/results/memory_result.hpp"
#include "app/run/run.hpp"

/// Holding a backend against the CPU in float64.
namespace orrery {

struct DatasetError {
    Dataset dataset;
    Deviation deviation;
};

struct Verification {
    Attributes run;
    std::vector<DatasetError> errors;
};

/// Runs the project as it says and then as the reference. Throws RunError unless both complete.
Verification verify(const Project& project, const RunOptions& options = {}, const std::vector<Watcher*>& watchers = {});

}  // namespace orrery
