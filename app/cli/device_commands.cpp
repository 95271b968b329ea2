#include <fmt/format.h>

#include "app/cli/commands.hpp"
#include "app/devices/survey.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cli {

int devices(const SurveyRequest& flags, bool json) {
    const std::atomic<bool>& stop = stop_on_signals();
    const Survey survey = survey_devices(flags, &stop, [&](const std::string& line, bool is_failure) {
        // A report is printed in one piece at the end.
        if (!json && !flags.report) fmt::print("{}\n", line);
        if (json && is_failure) fmt::print(stderr, "{}\n", line);
        std::fflush(stdout);
    });
    if (json) fmt::print("{}\n", json_text(survey.found));
    if (flags.report && !json) fmt::print("{}", survey.found["report"].get<std::string>());
    if (stop) return interrupted;
    return survey.passed ? done : failed;
}

}  // namespace orrery::cli
