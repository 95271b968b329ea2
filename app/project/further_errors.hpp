#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "compute/base/error.hpp"

namespace orrery {

/// Reading a project stops at its first error. This finds those of its other keys, so that a form can mark them all.
std::vector<InputError> further_errors(const std::string& text, const std::filesystem::path& file,
                                       const InputError& first);

}  // namespace orrery
