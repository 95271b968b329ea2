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

/// Takes each line for people as it comes. A failure is one whose cause the JSON does not hold.
using SurveyLines = std::function<void(const std::string& line, bool is_failure)>;

/// Lists the devices, and tests and measures them as far as that is asked for. `stop` may be null.
Survey survey_devices(const SurveyRequest& request, const std::atomic<bool>* stop, const SurveyLines& say);

}  // namespace orrery
