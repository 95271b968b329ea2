#pragma once

#include "app/results/memory_result.hpp"
#include "app/results/result_file.hpp"

namespace orrery {

/// Everything that receives a run's datasets: its result file, if it has one, and then the watchers.
class Outlets {
public:
    explicit Outlets(std::vector<Watcher*> watchers) : watchers_(std::move(watchers)) {}

    /// Without a file, `keeps` holds the result in memory, so that it can be read back.
    void begin(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> file, bool keeps);

    /// Replaces the result with one that has these datasets. `draft` is null if there is no file. Until `fill` has
    /// ended, the earlier file keeps its name, and the watchers are told of no valid entries.
    void lay_out(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> draft, const Refill& fill);

    /// Where a result in memory keeps these values, so that they can be made there and then passed to `write`. Empty if
    /// there is no such place.
    std::span<std::byte> storage_for(const std::string& name, std::size_t first, std::size_t bytes);

    void write(const std::string& name, std::span<const DatasetPart> parts);
    void commit(const std::string& name, std::size_t entries);
    void read(const std::string& name, std::size_t first, std::span<std::byte> values) const;

    /// From now on the file's counts stay at least this high, because a checkpoint relies on them. A solver that
    /// repeats some work commits lower counts for a while, and a kill must not leave those in the file.
    void set_minimum_counts(Counts least);

    [[nodiscard]] const std::vector<Dataset>& datasets() const { return datasets_; }
    [[nodiscard]] const Counts& counts() const { return counts_; }
    [[nodiscard]] const std::vector<Watcher*>& watchers() const { return watchers_; }

    /// The result in memory, or null.
    [[nodiscard]] const MemoryResult* memory() const;

    /// Null if there is none.
    [[nodiscard]] ResultFile* file() const { return file_; }

private:
    /// A copy of the valid entries, for when only the watchers store them.
    [[nodiscard]] std::unique_ptr<Watcher> copy_from_watchers() const;

    std::vector<Watcher*> watchers_;
    std::unique_ptr<Watcher> keeper_;  ///< The file, or its substitute in memory.
    ResultFile* file_ = nullptr;
    std::vector<Dataset> datasets_;
    Counts counts_, minimum_counts_;
    bool is_refilling_ = false;
};

}  // namespace orrery
