#pragma once

#include <filesystem>

#include "app/project/in_memory_arrays.hpp"
#include "app/results/result_reading.hpp"
#include "app/results/watcher.hpp"

namespace orrery {

/// Writes a result so that it stays readable if the process is killed at any moment. Every dataset but a ragged one
/// is contiguous, and all are allocated before the file gets its final name, so storing a row or a frame is one plain
/// write, followed by a write of its count. HDF5's own structures change only for attributes and open-ended datasets,
/// and each such change ends with one write that points to data already in the file. All methods throw RunError on an
/// I/O failure.
class ResultFile : public Watcher {
public:
    /// Creates a file under a temporary name. It is removed on destruction unless it has been renamed to `path`.
    static std::unique_ptr<ResultFile> create_temporary(const std::filesystem::path& path, const std::string& project,
                                                        const std::vector<Dataset>& datasets,
                                                        const Attributes& attributes,
                                                        const InMemoryArrays& inputs = {});
    virtual void rename_into_place() = 0;

    /// Like `rename_into_place`, but fails if a file has appeared at the path meanwhile.
    virtual void rename_if_absent() = 0;

    /// Reopens an unfinished file.
    static std::unique_ptr<ResultFile> reopen(const std::filesystem::path& path, const std::vector<Dataset>& datasets);

    /// If the file was deleted or moved, writes it again under its name and returns true. Fails if another file now has
    /// that name.
    virtual bool restore_if_removed() = 0;

    /// Stores the attributes that have changed.
    virtual void describe(const Attributes& attributes) = 0;

    /// Copies open-ended datasets into `/results`, and then stores the attributes.
    virtual void finish(const Attributes& attributes) = 0;

    /// Waits until everything is on disk.
    virtual void sync() = 0;
};

}  // namespace orrery
