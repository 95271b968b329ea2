#pragma once

#include <functional>

#include "models/pulse/physics/time_grid.hpp"
#include "models/settings/setting.hpp"

namespace orrery::pulse {

/// The delayed part of the nonlinear response.
struct Raman {
    double fraction = 0;
    double duration = 0;  ///< The time after which the response is negligible.

    /// The transforms H_a and H_b for each mode. Their sum is 1 at Ω = 0.
    std::function<std::pair<Numbers, Numbers>(const TimeGrid&)> parts;
};

/// From an element's keys. `fallback` is the name of its material's response.
Raman read_raman(const Setting& element, const std::string& fallback, const Scope& parameters,
                 std::vector<std::string>& notes);

}  // namespace orrery::pulse
