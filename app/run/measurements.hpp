#pragma once

#include <filesystem>
#include <vector>

#include "compute/base/precision.hpp"

/// What `orrery devices --benchmark --save` found. Machines that share a cache are told apart by their processors.
namespace orrery {

struct Measurement {
    std::string device;   ///< Its label.
    std::string problem;  ///< From `measured_name`.
    Precision precision = Precision::float64;
    std::size_t crossover = SIZE_MAX;  ///< The size from which the device is the faster.
    std::size_t workgroup = 0;         ///< 0 if no size was faster than the default.
    bool vendor_is_faster = false;
};

inline std::string measured_name(const std::string& model, const std::string& kind) {
    return kind.empty() ? model : model + "/" + kind;
}

std::filesystem::path measurements_path();

/// None if the file is missing or damaged.
std::vector<Measurement> saved_measurements();

/// These replace the earlier ones of the same device, problem and precision. Throws std::system_error.
void save_measurements(std::vector<Measurement> measurements);

}  // namespace orrery
