#pragma once

#include "app/results/attributes.hpp"

/// What a user of a result should be warned about.
namespace orrery {

/// Its warnings, then its accepted violations, each with its prefix.
std::vector<std::string> caveats_of(const Attributes& attributes);

/// The names of the checks in the attribute `accepted`, as in "edge, step".
std::string checks_named_in(const std::vector<std::string>& accepted);

}  // namespace orrery
