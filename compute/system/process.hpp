#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orrery {

/// Quotes the word for a POSIX shell, if needed.
std::string shell_quote(const std::string& word);
std::string shell_line(const std::vector<std::string>& words);

struct CommandOutcome {
    int status = 0;      ///< 127 if there is no such program.
    std::string output;  ///< Its standard output. Its errors go where ours do.
};

/// Runs a program from the PATH and waits for it. Throws std::system_error if no process can be started.
CommandOutcome run_command(const std::vector<std::string>& words);

std::filesystem::path own_program();

}  // namespace orrery
