#pragma once

namespace orrery {

/// The program's entry point. Returns the exit status.
int run_command_line(int argc, char** argv);

}  // namespace orrery
