#pragma once

#include "app/results/checkpoint_file.hpp"
#include "app/run/plan.hpp"
#include "app/run/run.hpp"
#include "compute/system/file_lock.hpp"
#include "compute/system/files.hpp"

namespace orrery {

/// The attributes of a result that depend only on the project.
Attributes identity_of(const Project& project);

/// The project's own file, and its inputs.
std::vector<std::filesystem::path> files_of(const Project& project);

/// A hash of everything that determines the results, and of the version of the program.
std::string fingerprint_of(const Attributes& attributes, const Value& tree);

/// Each change that affects the results, as in "parameters.g was 1, and is 2".
std::vector<std::string> changes_between(const ResultHeader& earlier, const ResultHeader& now);

/// A lock on an output path, for creating or replacing the file. Throws InputError if that is an input or is being
/// written, and with `hint` if it exists and may not be replaced.
struct Replacement {
    Replacement(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs, bool may_replace,
                const std::string& hint);

    std::filesystem::path path;  ///< Where a link leads.
    std::unique_ptr<FileLock> claim;
    bool exists = false;
};

/// The start of the note or error for a result file that has vanished from its path.
constexpr std::string_view lost_result_prefix = "the result was deleted or moved during the run, and ";

/// A run's result file: locked, and then created or reopened for resuming.
struct Output {
    /// Throws InputError, having touched nothing, if the run may not write there, and StartAgain if what is to be
    /// resumed belongs to a revision of the problem.
    Output(const Project& project, const Plan& plan, const RunOptions& options, const Attributes& fresh);

    /// Call before writing anything by path. Makes sure that `path` is still this result, and rewrites it if the user
    /// has deleted or moved it. Returns notes on what it found, and throws RunError if the path can no longer be used.
    std::vector<std::string> secure(ResultFile& result);

    std::filesystem::path path;  ///< From the lock, so it stays valid if the folder is renamed.
    std::string fingerprint;
    std::vector<Dataset> datasets;       ///< The plan's, or those in the file of a resumed sweep.
    std::unique_ptr<ResultFile> file;    ///< Null if `complete` is set.
    std::optional<Attributes> complete;  ///< Of an earlier result, when there is nothing to resume.
    std::optional<SavedRun> saved;
    bool restarted = false;  ///< There was a result to resume, but no checkpoint that fits it.

private:
    std::unique_ptr<FileLock> claim_;
    std::filesystem::path last_seen_;
};

/// Throws InputError unless the folder of `path` has room for the result.
void require_disk(const std::filesystem::path& path, const Plan& plan);

}  // namespace orrery
