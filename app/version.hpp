#pragma once

namespace orrery {

/// Of projects and results. Raise it only with a migration, and with samples of the old one under tests/formats.
constexpr int format_version = 1;

const char* program_version();

}  // namespace orrery
