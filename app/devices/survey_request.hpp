#pragma once

#include <optional>
#include <string>
#include <vector>

namespace orrery {

/// The flags of `orrery devices`.
struct SurveyRequest {
    std::optional<std::vector<std::string>> selftest, benchmark;  ///< How the names of the wanted problems begin.
    std::optional<std::string> backend, device, precision;
    std::optional<double> longest;  ///< The seconds of a run at which the benchmark stops growing it.
    bool save = false, report = false, ceilings = false;
};

}  // namespace orrery
