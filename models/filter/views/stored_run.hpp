#pragma once

#include "models/views/position_plots.hpp"

namespace orrery::filter {

/// The contents of a stored result.
struct StoredRun {
    /// Throws InputError.
    explicit StoredRun(const std::vector<Dataset>& stored);

    [[nodiscard]] bool has(const std::string& name) const { return has_dataset(datasets, name); }

    /// The name under which a per-step dataset has the shape (B, T, …).
    [[nodiscard]] std::string by_step(const std::string& name) const { return name + suffix; }

    std::vector<Dataset> datasets;
    std::string suffix;  ///< Of the derived datasets that stand for those of `layout = "rows"`.
    std::vector<Heading> states;
    std::string axis;  ///< The dataset that is the axis of the steps.
    std::size_t trajectories, steps;
};

/// For `layout = "rows"`: derives each `StoredRun::by_step`.
void derive_steps_from_rows(const StoredRun& run, Presentation& shown);

/// The view of the selected trajectory's paths. Adds its derived datasets to `shown`. Returns nothing if the states do
/// not span a plane.
std::optional<View> plan_of(const StoredRun& run, Presentation& shown);

}  // namespace orrery::filter
