#pragma once

#include "app/results/checkpoint_file.hpp"
#include "app/run/plan.hpp"
#include "app/run/run.hpp"
#include "compute/system/claim.hpp"
#include "compute/system/files.hpp"

namespace orrery {

/// What of a result's attributes the project alone decides.
Attributes identity_of(const Project& project);

/// The project's own file, and its inputs.
std::vector<std::filesystem::path> files_of(const Project& project);

/// A hash of all that decides the numbers, and of the version of the program.
std::string fingerprint_of(const Attributes& attributes, const Value& tree);

/// Each change to what decides the numbers, as in "parameters.g was 1, and is 2".
std::vector<std::string> changes_between(const ResultHeader& earlier, const ResultHeader& now);

/// The right to replace what is at a path. Throws InputError if that is an input or is being written, and with `hint`
/// if it exists and may not be replaced.
struct Replacement {
    Replacement(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs, bool may_replace,
                const std::string& hint);

    std::filesystem::path path;  ///< Where a link leads.
    std::unique_ptr<Claim> claim;
    bool exists = false;
};

/// How the note or the error of a run begins whose result was no longer at its path.
constexpr std::string_view lost_result_prefix = "the result was deleted or moved during the run, and ";

/// A run's result file, claimed without harm to anything that was there.
struct Output {
    /// Throws InputError, having touched nothing, if the run may not write there, and StartAgain if what is to be
    /// resumed belongs to a revision of the problem.
    Output(const Project& project, const Plan& plan, const RunOptions& options, const Attributes& fresh);

    /// Before anything is stored by name: sees to it that `path` is this result's, whatever the user has deleted or
    /// moved. Returns notes of what it has found, and throws RunError if the place is lost.
    std::vector<std::string> secure(ResultFile& result);

    std::filesystem::path path;  ///< The claim's, which follows its folder.
    std::string fingerprint;
    std::vector<Dataset> datasets;       ///< The plan's, or those that a resumed sweep had come to.
    std::unique_ptr<ResultFile> file;    ///< Null if `complete` is set.
    std::optional<Attributes> complete;  ///< Of an earlier result, when there is nothing to resume.
    std::optional<SavedRun> saved;
    bool restarted = false;  ///< There was a result to resume, but no checkpoint that fits it.

private:
    std::unique_ptr<Claim> claim_;
    std::filesystem::path last_seen_;
};

/// Throws InputError unless the folder of `path` has room for the result.
void require_disk(const std::filesystem::path& path, const Plan& plan);

}  // namespace orrery
