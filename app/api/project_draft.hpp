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
    ProjectDraft(const ProjectDraft& other);
    ProjectDraft& operator=(const ProjectDraft&) = delete;
    ~ProjectDraft() = default;

    void set(const std::string& key, const std::string& value);

    /// `columns` describes a table, or is empty.
    void bind(const std::string& key, const ArrayView& array, bool may_borrow, const std::string& columns = "");
    void bind(const std::string& key, const DLManagedTensor& tensor);

    /// Adds the changes of another.
    void apply(const ProjectDraft& changes);

    /// Throws InputError for a change that a stepper with a state cannot follow.
    void require_changes_between_steps(const Model& model) const;

    /// Adds the options: `compute` overrides the project, which overrides `defaults`. Then copies the arrays on a
    /// device to the host, except those that can stay there. After that only these need to stay valid.
    void settle(const Value::Table& compute, const Value::Table& defaults, bool is_online);

    /// Call `settle` first. Bound arrays are referred to as datasets of `result`.
    [[nodiscard]] Project finish(const std::string& result, bool is_online,
                                 const BeforeInputs& before_inputs = {}) const;

private:
    struct Change {
        Override assignment;

        /// One of these replaces the value.
        SharedArray array;
        std::shared_ptr<const DeviceArray> on_device;

        std::string columns;
    };

    void add(Change change);
    [[nodiscard]] std::vector<Change> changes() const;
    [[nodiscard]] const Value& tree() const;

    /// The text that a key of `[compute]` has, with the changes. Empty if it has none.
    [[nodiscard]] std::string compute_value(const std::string& name) const;

    const std::string text_;
    const std::filesystem::path path_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const Value> tree_;
    std::vector<Change> changes_;
};

}  // namespace orrery::api

struct orrery_project : orrery::api::ProjectDraft {  // NOLINT(readability-identifier-naming)
    using ProjectDraft::ProjectDraft;
};
