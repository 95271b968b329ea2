#pragma once

#include <span>
#include <string_view>

namespace orrery {

struct EmbeddedFile {
    std::string_view path;  ///< From the root of the source tree.
    std::string_view text;
};

/// Kernel texts and examples, sorted by path. The build generates this function.
std::span<const EmbeddedFile> embedded_files();

std::string_view embedded_text(std::string_view path);

}  // namespace orrery
