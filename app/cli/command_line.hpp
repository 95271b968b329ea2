#pragma once

namespace orrery {

/// The whole program; returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace orrery
