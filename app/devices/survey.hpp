#pragma once

#include <atomic>
#include <functional>

#include "app/devices/survey_request.hpp"
#include "app/json.hpp"

namespace orrery {

struct Survey {
    Json found;
    bool passed = true;
};

/// Receives each line of human-readable output. `is_failure` marks an error whose cause is not in the JSON.
using SurveyLines = std::function<void(const std::string& line, bool is_failure)>;

/// Lists the devices, and tests and benchmarks them as requested. `stop` may be null.
Survey survey_devices(const SurveyRequest& request, const std::atomic<bool>* stop, const SurveyLines& print_line);

}  // namespace orrery
