#pragma once

#include <filesystem>

#include "app/api/orrery.h"
#include "app/json.hpp"
#include "app/results/attributes.hpp"
#include "models/sink.hpp"

/// What the C API needs of a run's result, or of a stepper's latest.
struct orrery_result : orrery::Polymorphic {  // NOLINT(readability-identifier-naming)
    [[nodiscard]] virtual const std::vector<const char*>& names() const = 0;
    [[nodiscard]] virtual const std::vector<const char*>& notes() const = 0;
    [[nodiscard]] virtual orrery::Json describe() const = 0;
    [[nodiscard]] virtual orrery_array borrow(const std::string& name) const = 0;
    virtual void save(const std::filesystem::path& path, bool may_replace, bool omits_changed_inputs) const = 0;
};

namespace orrery::api {

/// All of `orrery_result::describe` but the datasets. `path` is empty for a result in memory.
Json describe_result(const Attributes& attributes, const std::string& project, const std::filesystem::path& path);

/// For these two, `shape` is that of the dataset's valid part. The array refers to both arguments.
Json describe_dataset(const Dataset& dataset, const Shape& shape);
orrery_array array_of(const Dataset& dataset, const Shape& shape, const void* values);

[[noreturn]] void refuse_dataset(const std::string& name, const std::vector<Dataset>& datasets);

}  // namespace orrery::api
