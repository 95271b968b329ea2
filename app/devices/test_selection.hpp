#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "compute/device/device.hpp"

namespace orrery {

/// Selects part of the self-test or of the benchmark.
struct TestSelection {
    std::vector<std::string> problems;  ///< Prefixes of their names. Empty selects all.
    std::optional<Precision> precision;
    const std::atomic<bool>* stop = nullptr;

    [[nodiscard]] bool is_stopped() const { return stop != nullptr && *stop; }

    [[nodiscard]] bool wants(const std::string& problem) const {
        return problems.empty() ||
               std::ranges::any_of(problems, [&](const std::string& start) { return problem.starts_with(start); });
    }

    [[nodiscard]] std::vector<Precision> precisions_of(const DeviceInfo& device) const {
        std::vector all{Precision::float64, Precision::float32};
        std::erase_if(all, [&](Precision each) {
            return each != precision.value_or(each) || (each == Precision::float64 && !device.float64);
        });
        return all;
    }
};

}  // namespace orrery
