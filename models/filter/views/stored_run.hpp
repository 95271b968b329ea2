#pragma once

#include "models/views/position_plots.hpp"

namespace orrery::filter {

/// The contents of a stored result.
struct StoredRun {
    /// Throws InputError.
    explicit StoredRun(const std::vector<Dataset>& stored);

    [[nodiscard]] bool has(const std::string& name) const { return has_dataset(datasets, name); }

    std::vector<Dataset> datasets;
    std::vector<Heading> states;
    std::string axis;  ///< The dataset that is the axis of the steps.
    std::size_t trajectories, steps;
};

/// The view of the selected trajectory's paths. Adds its derived datasets to `shown`. Returns nothing if the states do
/// not span a plane.
std::optional<View> plan_of(const StoredRun& run, Presentation& shown);

}  // namespace orrery::filter
