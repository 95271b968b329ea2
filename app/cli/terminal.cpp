#include "app/cli/terminal.hpp"

#include <fmt/format.h>

#include <utility>

#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cli {

Terminal::Terminal() : interactive_(standard_error_is_terminal() && environment("TERM") != "dumb") {}

// With fputs, which does not throw: a closed terminal is no reason to lose a run.
void Terminal::clear() noexcept {
    if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

void Terminal::note(const std::string& text) {
    clear();
    std::fputs((text + "\n").c_str(), stderr);
}

void Terminal::progress(const Progress& progress) {
    if (since_shown_.seconds() < (interactive_ ? 0.1 : 30)) return;
    since_shown_.restart();
    const std::string left = progress.seconds_left ? format_duration(*progress.seconds_left) + " left, " : "";
    const std::string status = fmt::format("{:3.0f}%  {}{}", 100 * progress.fraction, left, progress.activity);
    if (!interactive_) {
        note(status);
        return;
    }
    constexpr int cells = 20;
    std::string bar;
    for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < progress.fraction * cells ? "█" : "░";
    std::fputs(fmt::format("\r{} {}\033[K", bar, status).c_str(), stderr);
    bar_shown_ = true;
}

}  // namespace orrery::cli
