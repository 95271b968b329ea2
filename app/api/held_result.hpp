#pragma once

#include <mutex>

#include "app/api/orrery.h"
#include "app/json.hpp"
#include "app/project/project.hpp"
#include "app/results/memory_result.hpp"
#include "app/results/result_reading.hpp"

namespace orrery::api {

/// A result in memory or in a file, whose arrays can be borrowed. Any thread may call.
class HeldResult {
public:
    explicit HeldResult(const std::filesystem::path& path);
    HeldResult(const Project& project, Attributes attributes, std::unique_ptr<MemoryResult> memory);

    [[nodiscard]] const std::vector<const char*>& names() const { return names_; }
    [[nodiscard]] Json describe() const;
    [[nodiscard]] orrery_array borrow(const std::string& name) const;
    void save(const std::filesystem::path& path, bool may_replace) const;

private:
    void settle_shapes();
    void write(const std::filesystem::path& path) const;
    void copy(const std::filesystem::path& path) const;

    std::filesystem::path path_;  ///< Empty if it is in memory.
    ResultHeader header_;
    std::vector<Dataset> datasets_;
    std::map<std::string, Shape> shapes_;  ///< Of the valid parts.
    std::vector<const char*> names_;

    std::unique_ptr<MemoryResult> memory_;
    HeldArrays arrays_;
    std::vector<std::filesystem::path> sources_;  ///< The project's file, and its inputs.

    mutable std::mutex mutex_;
    mutable std::map<std::string, Array> read_;
};

}  // namespace orrery::api

struct orrery_result : orrery::api::HeldResult {  // NOLINT(readability-identifier-naming)
    using HeldResult::HeldResult;
};
