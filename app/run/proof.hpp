#pragma once

#include "app/results/memory_result.hpp"
#include "app/run/run.hpp"
#include "compute/device/device.hpp"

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

/// Runs the project as it says and then as the reference. Throws RunError if either fails.
Verification verify(const Project& project, const std::vector<Watcher*>& watchers = {});

struct SelftestRow {
    std::string backend;
    int index;
    std::string problem;
    Precision precision;
    double error, tolerance;
    std::string failure;  ///< If it did not run.

    [[nodiscard]] bool passed() const { return error <= tolerance; }
};

/// The primitives and every model's problems, in each precision that the device has.
void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report);

}  // namespace orrery
