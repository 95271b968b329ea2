#pragma once

#include <optional>
#include <string>
#include <vector>

namespace orrery {

/// The flags of `orrery devices`.
struct SurveyRequest {
    std::optional<std::vector<std::string>> selftest, benchmark;  ///< Prefixes of the problems' names.
    std::optional<std::string> backend, device, precision;
    std::optional<double> longest;  ///< The run time in seconds at which the benchmark stops increasing the size.
    bool save = false, report = false, ceilings = false;
};

}  // namespace orrery
