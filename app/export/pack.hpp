#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace orrery {

struct PackRequest {
    std::string text;
    std::filesystem::path project;  ///< Names the project, and its data paths count from there.
    std::vector<std::filesystem::path> results;
    std::filesystem::path output;  ///< A `.zip`, or else a new folder.

    /// Told the share that is done. If it returns false, packing ends with Cancelled.
    std::function<bool(double)> progress = [](double) { return true; };
};

/// Packs a project, its data and some results so that they open anywhere. Data from outside the project's folder go
/// into `data/`, and results into `NAME.runs/`. Returns the names in the pack. Throws InputError, and RunError if the
/// disk fails it.
std::vector<std::string> pack(const PackRequest& request);

}  // namespace orrery
