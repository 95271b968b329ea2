#pragma once

#include <functional>

#include "app/devices/trial.hpp"
#include "app/run/measurements.hpp"

namespace orrery {

struct BenchmarkPoint {
    std::size_t size;
    double cpu_seconds, device_seconds;
    std::optional<double> vendor_seconds;  ///< With the vendor's library.

    [[nodiscard]] double speedup() const {
        return cpu_seconds / std::min(device_seconds, vendor_seconds.value_or(device_seconds));
    }
};

/// One problem on one device, at growing sizes.
struct BenchmarkSeries {
    Measurement found;
    std::string size_unit, vendor_library;
    std::vector<BenchmarkPoint> points;
    std::string failure;  ///< Why it ended early.
    bool is_finished = false;
};

struct BenchmarkOptions {
    Trial trial;
    bool tries_workgroups = false;
    int threads = 0;  ///< 0: as a project would have them.

    /// Sizes grow until a run takes this long. Each is some four times the work of the one before.
    double last_seconds = 0.4;
};

/// The names under which they are measured.
std::vector<std::string> benchmark_problems();

/// The size from which the device stays the faster, between two points on logarithmic scales; SIZE_MAX if there is
/// none.
std::size_t crossover_of(const std::vector<BenchmarkPoint>& points);

/// As in "faster from 65536 values".
std::string verdict_on(const BenchmarkSeries& series);

/// Calls `report` after each point, and once more when its series is finished. Returns what is fit to be saved.
std::vector<Measurement> benchmark(const DeviceInfo& device, const BenchmarkOptions& options,
                                   const std::function<void(const BenchmarkSeries&)>& report);

}  // namespace orrery
