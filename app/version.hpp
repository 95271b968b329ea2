#pragma once

namespace orrery {

/// The file format version of projects and results. Raise it only together with a migration, and with sample files of
/// the old version under tests/formats.
constexpr int format_version = 1;

const char* program_version();

}  // namespace orrery
