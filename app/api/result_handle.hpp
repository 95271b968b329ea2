#pragma once

#include <mutex>

#include "app/analysis/formulas.hpp"
#include "app/api/result.hpp"
#include "app/project/project.hpp"
#include "app/results/memory_result.hpp"
#include "app/results/result_reading.hpp"

namespace orrery::api {

/// A result in memory or in a file, whose arrays callers can borrow. Thread-safe.
class ResultHandle : public orrery_result {
public:
    explicit ResultHandle(const std::filesystem::path& path);
    ResultHandle(const Project& project, Attributes attributes, std::unique_ptr<MemoryResult> memory);

    [[nodiscard]] const std::vector<const char*>& names() const override { return names_; }
    [[nodiscard]] const std::vector<const char*>& notes() const override { return notes_; }
    [[nodiscard]] Json describe() const override;
    [[nodiscard]] orrery_array borrow(const std::string& name) const override;
    void save(const std::filesystem::path& path, bool may_replace, bool omits_changed_inputs) const override;

    /// A result in memory with the one dataset `value`.
    [[nodiscard]] std::unique_ptr<ResultHandle> evaluate(const std::string& formula) const;

private:
    ResultHandle() = default;

    void compute_valid_shapes();
    void require_same_file() const;
    [[nodiscard]] analysis::Source source_of_run(const Value& tree) const;

    /// The arrays that are still what the run read. Throws InputError for another, unless it may be omitted.
    [[nodiscard]] InMemoryArrays unchanged_arrays(bool may_omit) const;
    void write(const std::filesystem::path& path, const InMemoryArrays& arrays) const;
    void copy(const std::filesystem::path& path) const;

    std::filesystem::path path_;  ///< Empty for a result in memory.
    ResultHeader header_;
    std::vector<Dataset> datasets_;
    std::map<std::string, Shape> shapes_;  ///< The shape of each dataset's valid part.
    std::vector<const char*> names_, notes_;

    std::unique_ptr<MemoryResult> memory_;
    std::vector<Override> unwritten_;
    InMemoryArrays arrays_;
    std::map<std::string, std::uint64_t> checksums_;  ///< Of the borrowed arrays.
    std::vector<std::filesystem::path> sources_;      ///< The project file and its input files.

    mutable std::mutex mutex_;
    mutable std::map<std::string, LazyMemory> read_;
};

}  // namespace orrery::api
