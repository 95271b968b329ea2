#include "app/cli/terminal.hpp"

#include <fmt/format.h>

#include <utility>

#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/process.hpp"

namespace orrery::cli {
namespace {

bool is_interactive() {
    return standard_error_is_terminal() && environment("TERM") != "dumb";
}

bool supports_colour() {
    return is_interactive() && environment("NO_COLOR").empty();
}

}  // namespace

void print_error(const char* message) {
    std::fprintf(stderr, supports_colour() ? "\033[1;31morrery:\033[0m %s\n" : "orrery: %s\n", message);
}

std::string flags_for(const Fix& fix) {
    std::vector<std::string> words;
    for (const auto& [key, value] : fix) {
        // Use the dedicated flag, because an earlier --precision would override a `--set`.
        if (key == "compute.precision") {
            words.insert(words.end(), {"--precision", replace_all(value, "\"", "")});
        } else {
            words.insert(words.end(), {"--set", fmt::format("{}={}", key, value)});
        }
    }
    return shell_line(words);
}

void print_error(const InputError& error) {
    print_error(error.what());
    if (!error.fix().empty()) std::fputs(("  Fix: " + flags_for(error.fix()) + "\n").c_str(), stderr);
}

Terminal::Terminal() : interactive_(is_interactive()) {}

// Uses fputs, which does not throw: a closed terminal must not abort a run.
void Terminal::clear() noexcept {
    if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

void Terminal::note(const std::string& text) {
    clear();
    const bool is_marked = text.starts_with(warning_prefix) && supports_colour();
    const std::string line =
        is_marked ? fmt::format("\033[1;33m{}\033[0m{}", warning_prefix, text.substr(warning_prefix.size())) : text;
    std::fputs((line + "\n").c_str(), stderr);
}

void Terminal::progress(const Progress& progress) {
    if (since_shown_.seconds() < (interactive_ ? 0.1 : 30)) return;
    since_shown_.restart();
    const std::string left = progress.seconds_left ? format_duration(*progress.seconds_left) + " left, " : "";
    const std::string status = fmt::format("{:3.0f}%  {}{}", 100 * progress.fraction, left, progress.activity);
    if (!interactive_) {
        Terminal::note(status);
        return;
    }
    constexpr int cells = 20;
    std::string bar;
    for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < progress.fraction * cells ? "█" : "░";
    std::fputs(fmt::format("\r{} {}\033[K", bar, status).c_str(), stderr);
    bar_shown_ = true;
}

}  // namespace orrery::cli
