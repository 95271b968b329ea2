#pragma once

#include "app/study/run_pool.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "compute/base/stopwatch.hpp"

namespace orrery {

/// The result of a running sweep. It is rewritten with a larger layout when a point does not fit.
class SweepResult {
public:
    /// `constants` are the datasets that belong to no point: the axes, and a shard's list of points.
    SweepResult(StudySink& sink, std::map<std::string, Array> constants);

    /// The points that are not done, including failed ones.
    [[nodiscard]] std::vector<std::size_t> missing() const;

    /// The datasets of a point. Empty unless it is done.
    [[nodiscard]] std::map<std::string, Array> arrays_of(std::size_t point);

    /// Returns the error message if the point failed, and otherwise an empty string.
    std::string store(std::size_t point, Evaluation made);

    /// Syncs, and only then marks the stored points as done: a network file system may reorder writes.
    void flush_done();

    /// The same, but rate-limited, so that syncing does not slow a sweep of fast points.
    void flush_done_if_due();

    /// Removes padding that no point needs.
    void trim();

private:
    [[nodiscard]] SweepLayout::ReadEntry reader() const;
    void write_constants();
    void commit();
    void lay_out(SweepLayout layout);

    StudySink& sink_;
    std::map<std::string, Array> constants_;
    SweepLayout layout_;
    std::size_t done_ = 0;

    std::vector<std::size_t> unflushed_;
    double sync_seconds_ = 0;
    Stopwatch since_sync_;
};

}  // namespace orrery
