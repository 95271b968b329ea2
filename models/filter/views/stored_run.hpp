#pragma once

#include "models/views/position_plots.hpp"

namespace orrery::filter {

/// What a result holds, as its datasets tell.
struct StoredRun {
    /// Throws InputError.
    explicit StoredRun(const std::vector<Dataset>& stored);

    [[nodiscard]] bool has(const std::string& name) const { return has_dataset(datasets, name); }

    std::vector<Dataset> datasets;
    std::vector<Heading> states;
    std::string axis;  ///< Along the steps.
    std::size_t trajectories, steps;
};

/// The paths of the chosen trajectory, with the datasets that they derive. Nothing if the states span no plane.
std::optional<View> plan_of(const StoredRun& run, Presentation& shown);

}  // namespace orrery::filter
