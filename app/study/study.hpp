#pragma once

#include "app/run/outlets.hpp"
#include "app/run/run.hpp"

namespace orrery {

class RunLoop;

/// What a study needs from its run, in addition to a solver's Sink.
class StudySink : public Sink {
public:
    [[nodiscard]] virtual const RunOptions& options() const = 0;

    /// The result's current datasets. A resumed sweep has those that it had reached.
    [[nodiscard]] virtual const std::vector<Dataset>& datasets() const = 0;

    /// Replaces the result with one that has these datasets, after `fill` has written the data to keep.
    virtual void lay_out(std::vector<Dataset> datasets, const Refill& fill) = 0;

    virtual void progress(double fraction, const std::string& activity) = 0;

    /// Waits until everything written is on disk.
    virtual void sync() = 0;

    /// Records the violations that one of the study's runs accepted. `context` identifies the run.
    virtual void record(const Accepted& accepted, const std::string& context) = 0;

    /// Records the device that did the work.
    virtual void credit(const std::string& backend, const std::string& device) = 0;
};

/// A project's parsed `[study]`. Each method takes the project that it was read from.
class Study {
public:
    Study() = default;
    virtual ~Study() = default;
    Study(const Study&) = delete;
    Study& operator=(const Study&) = delete;

    /// As in "a sweep of 6 points".
    [[nodiscard]] virtual std::string description() const = 0;

    /// The number of points of the whole sweep; 0 for a study that cannot be sharded.
    [[nodiscard]] virtual std::size_t points() const { return 0; }

    /// The initial datasets of the result. Throws InputError for errors that can be found before any work.
    [[nodiscard]] virtual std::vector<Dataset> datasets(const Project& project) const = 0;

    /// Runs the study. It polls the loop, which throws `Interrupted` to stop it. A sweep needs no checkpoint, since its
    /// result records the missing points.
    virtual void run(const Project& project, StudySink& sink, RunLoop& loop) const = 0;
};

/// Null if the project has no study. The files that it names are added to the project's inputs.
std::shared_ptr<const Study> read_study(Project& project);

}  // namespace orrery
