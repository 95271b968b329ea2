#pragma once

#include "app/run/outlets.hpp"
#include "app/run/run_clock.hpp"
#include "app/run/write_queue.hpp"

namespace orrery {

/// Passes a run's writes and commits to its `Outlets`, in their order: the large ones through a `WriteQueue`, and
/// others at once unless they would overtake those. `Sink` documents the calls.
///
/// Everything else reaches the outlets through `drained`, so two threads never use them, or the file's HDF5 objects, at
/// the same time.
class ResultWriter {
public:
    /// The time that its calls take is excluded from the clock's computing.
    ResultWriter(std::vector<Watcher*> watchers, RunClock& clock, int threads);

    void write(const std::string& name, std::span<const DatasetPart> parts);
    void write_in_place(const std::string& name, std::size_t first, std::size_t bytes, const FillValues& fill);
    void write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                           std::size_t bytes);
    void commit(const std::string& name, std::size_t entries);

    /// Waits until all is written. The caller may use the outlets until its next write.
    Outlets& drained();

    /// `Outlets::lay_out`, with all of `fill` written before the files are exchanged.
    void lay_out(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> draft, const Refill& fill);

    /// Once a queued write has failed, this and all calls above throw its error, so that nothing counts what was lost.
    void throw_if_failed() { static_cast<void>(queue_.is_idle()); }

    /// Waits, and returns that error instead. Only for a caller that rolls the result back, or ends it as failed.
    std::exception_ptr recover();

    [[nodiscard]] const std::vector<Dataset>& datasets() const { return outlets_.datasets(); }
    [[nodiscard]] const std::vector<Watcher*>& watchers() const { return outlets_.watchers(); }
    [[nodiscard]] bool has_file() const { return outlets_.file() != nullptr; }

    /// The time that its callers have spent in writing, copying and waiting.
    [[nodiscard]] double seconds() const { return seconds_; }

private:
    template <class Work>
    std::invoke_result_t<Work> timed(Work work);

    /// Whether the next write, and the run, are large enough for the thread.
    [[nodiscard]] bool is_large(std::size_t bytes) const;

    /// Counts a write of values on the host, and returns whether it goes through the queue.
    bool is_queued(const std::string& name, std::size_t bytes);
    void queue_copies(const std::string& name, std::span<const DatasetPart> parts, std::size_t bytes);

    Outlets outlets_;
    RunClock& clock_;
    std::size_t bytes_so_far_ = 0;
    double seconds_ = 0;
    WriteQueue queue_;  // Last, so that its jobs end first.
};

}  // namespace orrery
