#pragma once

#include <string>
#include "compute/formula/formula.hpp"
#include "models/settings/value.hpp"
#include "models/views/view.hpp"

namespace orrery {

/// The limits of a view, written as its axes show them: `150 nm`, `-90 dB`, `2026-03-02 14:00`.

/// The view's table with plain numbers in their place. Text that is no such limit stays.
Value with_plain_limits(Value table, const Scope& parameters);

/// The reverse, for one limit.
Value limit_as_shown(double value, const std::string& units, Scale scale);

}  // namespace orrery
