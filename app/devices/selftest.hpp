#pragma once

#include <functional>

#include "app/devices/trial.hpp"

namespace orrery {

struct SelftestRow {
    std::string backend;
    int index;
    std::string problem;
    Precision precision;
    double error, tolerance;
    std::string failure;  ///< If it did not run.

    [[nodiscard]] bool passed() const { return error <= tolerance; }
};

std::vector<std::string> selftest_problems();

/// Holds the primitives and every model's problems against the CPU in float64, in each precision that the device has.
/// Those that a vendor's library can serve run again with it.
void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report, const Trial& trial = {});

}  // namespace orrery
