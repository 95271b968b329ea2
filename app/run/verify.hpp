#pragma once

#include "app/results/memory_result.hpp"
#include "app/run/run.hpp"

/// Comparing a backend with the CPU in float64.
namespace orrery {

struct DatasetError {
    Dataset dataset;
    Deviation deviation;
};

struct Verification {
    Attributes run;
    std::vector<DatasetError> errors;

    /// The largest relative error, leaving out the datasets that rounding may change, such as timings and step counts.
    [[nodiscard]] double worst_error() const;
};

/// The scale for a dataset's errors, if its own values may all be zero.
double magnitude_of(const Dataset& dataset, const MemoryResult& result);

constexpr double default_tolerance(Precision precision) {
    return precision == Precision::float64 ? 1e-8 : 1e-3;
}

/// Runs the project as given, and then on the CPU in float64. Throws RunError unless both complete.
Verification verify(const Project& project, const RunOptions& options = {}, const std::vector<Watcher*>& watchers = {});

}  // namespace orrery
