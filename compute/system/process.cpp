#include "compute/system/process.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>

#include "compute/base/text.hpp"

namespace orrery {

std::string shell_quote(const std::string& word) {
    const auto is_plain = [](char c) {
        return (c > 0 && std::isalnum(c) != 0) || std::string_view("_./=+,:@-").find(c) != std::string_view::npos;
    };
    return !word.empty() && std::ranges::all_of(word, is_plain) ? word : "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_line(const std::vector<std::string>& words) {
    std::vector<std::string> quoted;
    std::ranges::transform(words, std::back_inserter(quoted), shell_quote);
    return joined(quoted, " ");
}

CommandOutcome run_command(const std::vector<std::string>& words) {
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
    std::FILE* pipe = popen(shell_line(words).c_str(), "re");
    if (pipe == nullptr) throw std::system_error(errno, std::generic_category());
    CommandOutcome outcome;
    for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
    const int status = pclose(pipe);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}

std::filesystem::path own_program() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace orrery
