#pragma once

#include "app/study/crew.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "compute/base/stopwatch.hpp"

namespace orrery {

/// The result of a sweep that is running. It is laid out anew when a point does not fit.
class SweepResult {
public:
    /// `constants` are the datasets that belong to no point: the axes, and a shard's list of points.
    SweepResult(StudySink& sink, std::map<std::string, Array> constants);

    /// The points that are not done, failed ones too.
    [[nodiscard]] std::vector<std::size_t> missing() const;

    /// Returns why the point counts as failed, if it does.
    std::string store(std::size_t point, Evaluation made);

    /// Marks the stored points as done, once their data are on the disk: a network file system writes in any order.
    void settle();

    /// The same, unless it was done so lately that the disk would hold up a sweep of quick points.
    void settle_if_due();

    /// Takes away the room that no point has needed.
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

    std::vector<std::size_t> unsettled_;
    double sync_seconds_ = 0;
    Stopwatch since_sync_;
};

}  // namespace orrery
