#pragma once

#include <mutex>

#include "app/api/orrery.h"
#include "app/project/project.hpp"

namespace orrery::api {

/// True for an array that `ProjectDraft::bind` has left in the caller's memory.
bool is_borrowed(const SharedArray& array);

/// A project's text and the changes to apply to it. Thread-safe.
class ProjectDraft {
public:
    ProjectDraft(std::string text, std::filesystem::path path);

    void set(const std::string& key, const std::string& value);
    void bind(const std::string& key, const orrery_array& array, bool may_borrow);

    /// `compute` overrides the project, which overrides `defaults`. Bound arrays are referred to as datasets of
    /// `result`.
    [[nodiscard]] Project finish(const Value::Table& compute, const Value::Table& defaults, const std::string& result,
                                 const BeforeInputs& before_inputs = {}) const;

private:
    struct Change {
        Override assignment;
        SharedArray array;  ///< Replaces the value, for a key that takes data.
    };

    void add(Change change);

    const std::string text_;
    const std::filesystem::path path_;
    mutable std::mutex mutex_;
    std::vector<Change> changes_;
};

}  // namespace orrery::api

struct orrery_project : orrery::api::ProjectDraft {  // NOLINT(readability-identifier-naming)
    using ProjectDraft::ProjectDraft;
};
