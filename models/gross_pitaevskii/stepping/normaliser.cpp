#include "models/gross_pitaevskii/stepping/normaliser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace orrery::gp {

Vector scaled_by_component(const Vector& v, const std::vector<Real>& factors) {
    Vector scaled;
    for (std::size_t c = 0; c < v.size(); ++c) scaled.push_back(factors[c] * v[c]);
    return scaled;
}

Normaliser::Normaliser(const Setup& setup, std::vector<double> norm, Ensemble& ensemble)
    : variables(ensemble),
      targets(variables.add(setup.components)),
      norm_(std::move(norm)),
      volume_element_(setup.box.volume_element()),
      ensemble_(ensemble),
      failed_component_(variables.add()),
      failed_norm_(variables.add()) {
    densities_.sum("", dots(setup.psi(), setup.psi())).add_variables(variables);
    const auto present = pooled(densities_.variables("")), factors = variables.add(setup.components);
    Real component = failed_component_, bad_norm = failed_norm_;
    for (std::size_t c = 0; c < setup.components; ++c) {
        const Real target = select(targets[0], targets[c], present[c]),
                   ratio = growth.emplace_back(present[c] / target);
        update.set(targets[c], target);
        update.set(factors[c], 1 / sqrt(ratio));
        const Real is_normal = less(std::numeric_limits<double>::min(), ratio) * less(ratio, HUGE_VAL);
        bad_norm = select(component, bad_norm, present[c]);
        component = select(component + is_normal, component, static_cast<double>(c + 1));
    }
    update.set(failed_component_, component);
    update.set(failed_norm_, bad_norm);
    scaled_ = ensemble.grid().compile(scaled_by_component(setup.psi(), factors));
}

std::vector<Real> Normaliser::pooled_maximum(const std::vector<Real>& values) const {
    if (norm_.size() > 1) return values;
    Real largest = values[0];
    for (const Real& value : std::span(values).subspan(1)) largest = max(largest, value);
    std::vector<Real> maxima(values.size(), largest);
    return maxima;
}

void Normaliser::begin() {
    for (std::size_t m = 0; m < ensemble_.count(); ++m) {
        for (std::size_t c = 0; c < targets.size(); ++c)
            variables.at(m, targets[c]) = norm_.empty() ? 0 : norm_[std::min(c, norm_.size() - 1)] / volume_element_;
    }
    ensemble_.change([&](const Batch& batch) {
        variables.send(batch);
        rescale();
        fetch(batch);
    });
}

void Normaliser::rescale() {
    Grid& grid = ensemble_.grid();
    const Call call{.per_trajectory = variables.on_grid()};
    densities_.run_into(grid, {ensemble_.psi()}, call);
    update.run(grid, variables.on_grid());
    grid.update(ensemble_.psi(), scaled_, call);
}

void Normaliser::fetch(const Batch& batch) {
    variables.fetch(batch);
    for (std::size_t m = batch.first; m < batch.first + batch.count; ++m) {
        if (variables.at(m, failed_component_) == 0) continue;
        throw RunError(fmt::format(
            "component {} of trajectory {} is {}, so it cannot be normalised. Check `initial` and "
            "`apply`, or lower dt",
            variables.at(m, failed_component_), m, variables.at(m, failed_norm_) == 0 ? "zero" : "not finite"));
    }
}

}  // namespace orrery::gp
