#pragma once

#include "models/gross_pitaevskii/setup/box.hpp"
#include "models/settings/value.hpp"
#include "models/views/presentation.hpp"

namespace orrery::gp {

/// What views need to know of a run. It comes from the result alone, since the input files may be missing.
struct StoredRun {
    StoredRun(const std::vector<Dataset>& stored, const Value& setup, const Scope& parameters);

    std::vector<Dataset> datasets;
    std::vector<std::size_t> points;  ///< x first.
    std::size_t frames = 0, components = 1, trajectories = 1;
    bool wigner = false;

    [[nodiscard]] bool has(const std::string& dataset) const { return has_dataset(datasets, dataset); }
};

/// `frame_time`, and the `shown_` datasets: ψ, its densities and its vortices, from whichever of them was stored.
/// The first three have the shape (F, M + 1, C, grid), with the mean after the trajectories.
std::vector<Derived> derived_datasets(const StoredRun& run);

}  // namespace orrery::gp
