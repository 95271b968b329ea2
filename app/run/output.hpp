#pragma once

#include "app/results/checkpoint_file.hpp"
#include "app/run/plan.hpp"
#include "app/run/run.hpp"

namespace orrery {

/// A run's result file, claimed without harm to anything that was there.
struct Output {
    /// Throws InputError, having touched nothing, if the run may not write there, and StartAgain if what is to be
    /// resumed belongs to a revision of the problem.
    Output(const Project& project, const Plan& plan, const RunOptions& options, const Attributes& fresh);

    std::filesystem::path path;
    std::string fingerprint;
    std::unique_ptr<ResultFile> file;    ///< Null if `complete` is set.
    std::optional<Attributes> complete;  ///< Of an earlier result, when there is nothing to resume.
    std::optional<SavedRun> saved;
    bool restarted = false;  ///< There was a result to resume, but no checkpoint that fits it.
};

/// Throws InputError unless the folder of `path` has room for the result.
void require_disk(const std::filesystem::path& path, const Plan& plan);

}  // namespace orrery
