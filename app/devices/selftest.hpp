#pragma once

#include <functional>

#include "app/devices/test_selection.hpp"

namespace orrery {

struct SelftestRow {
    std::string backend;
    int index;
    std::string problem;
    Precision precision;
    double error, tolerance;
    std::string failure;  ///< Why the test could not run.

    [[nodiscard]] bool passed() const { return error <= tolerance; }
};

std::vector<std::string> selftest_problems();

/// Compares the device with the CPU in float64, on the grid primitives and every model's problems, in each precision
/// that the device supports. Problems that can use a vendor library run again with it.
void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report,
              const TestSelection& trial = {});

}  // namespace orrery
