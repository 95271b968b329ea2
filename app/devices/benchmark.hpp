#pragma once

#include <functional>

#include "app/devices/test_selection.hpp"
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

/// The timings of one problem on one device, at increasing sizes.
struct BenchmarkSeries {
    Measurement found;
    std::string size_unit, vendor_library;
    std::vector<BenchmarkPoint> points;
    std::string failure;  ///< Why it ended early.
    bool is_finished = false;
};

struct BenchmarkOptions {
    TestSelection trial;
    bool tries_workgroups = false;
    int threads = 0;  ///< 0 uses the same default as a project.

    /// Sizes increase until a run takes this long. Each is about four times the work of the previous one.
    double last_seconds = 0.4;
};

/// The names under which the measurements are saved.
std::vector<std::string> benchmark_problems();

/// The size above which the device stays faster than the CPU, interpolated on logarithmic scales. SIZE_MAX if there is
/// none.
std::size_t crossover_of(const std::vector<BenchmarkPoint>& points);

/// As in "faster from 65536 values".
std::string summary_of(const BenchmarkSeries& series);

/// Calls `report` after each point, and again when a series is finished. Returns the measurements of the series that
/// succeeded.
std::vector<Measurement> benchmark(const DeviceInfo& device, const BenchmarkOptions& options,
                                   const std::function<void(const BenchmarkSeries&)>& report);

}  // namespace orrery
