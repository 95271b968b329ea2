#pragma once

#include <filesystem>
#include <string>

/// Distinguishes files that Orrery wrote from all others. Nothing here throws.
namespace orrery {

/// Differs once the file has been changed or replaced, and survives a rename. Empty if there is no such file.
std::string file_stamp(const std::filesystem::path& file);

/// Records its stamp in an extended attribute, or where the file system has none, in the cache folder.
void mark_as_own(const std::filesystem::path& file);

/// Whether it has been marked, and not changed since.
bool is_own(const std::filesystem::path& file);

}  // namespace orrery
