#pragma once

#include "app/results/accepted.hpp"
#include "app/results/result_file.hpp"
#include "models/archive.hpp"

namespace orrery {

/// A solver's checkpoint with the state of the result at that moment.
struct SavedRun {
    SavedState solver;
    Counts counts;
    std::vector<std::string> notes;
    double compute_seconds = 0, startup_seconds = 0;
    std::vector<double> revision;  ///< The problem's revision.
    Accepted accepted;
};

/// A separate file beside the result, so that replacing it atomically can damage neither the result nor the previous
/// checkpoint.
std::filesystem::path checkpoint_path(const std::filesystem::path& result);

/// `fingerprint` identifies everything that determines the run's results.
void write_checkpoint(const std::filesystem::path& result, const std::string& fingerprint, const SavedRun& run);

/// Empty if the checkpoint is missing, damaged, or has a different fingerprint.
std::optional<SavedRun> read_checkpoint(const std::filesystem::path& result, const std::string& fingerprint);

}  // namespace orrery
