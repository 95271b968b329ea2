#pragma once

#include "app/json.hpp"
#include "compute/base/error.hpp"

namespace orrery {

/// An error as JSON: `message`, `file`, `line` and `key` (null if unknown), and `fix`, which maps dotted paths to new
/// values.
Json error_report(const std::string& message, const InputError* reason = nullptr);

Json fix_report(const Fix& fix);

}  // namespace orrery
