#pragma once

#include <functional>

#include "app/export/pack_contents.hpp"

namespace orrery {

struct PackRequest {
    std::filesystem::path output;  ///< A `.zip`, or else a new folder.
    bool force = false;            ///< Allows replacing a zip that Orrery did not create. Inputs are never replaced.
    bool allows_outside = false;   ///< The user has agreed to include files from outside the project's folder.

    /// Receives the fraction done. Returning false ends packing with Cancelled.
    std::function<bool(double)> progress = [](double) { return true; };
};

/// Throws InputError before writing anything, or RunError on an I/O failure.
void pack(const PackContents& contents, const PackRequest& request);

}  // namespace orrery
