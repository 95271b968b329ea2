#pragma once

#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// A number for each component. Components past the last are zero.
using PerComponent = std::array<double, 8>;

/// Holds each trajectory's norm fixed: the total, or that of each component.
class Normaliser {
public:
    /// Without a `norm`, each trajectory keeps the total that it has at `begin`; with a 0 for each component,
    /// the norm of each.
    Normaliser(const Setup& setup, std::vector<double> norm, Ensemble& ensemble);

    void begin();

    /// Rescales ψ. Returns, for each trajectory of the batch, the ratios of the norms to their targets.
    std::vector<PerComponent> rescale(const Batch& batch);

    /// For each component, the sum of `values` over all that share its norm.
    [[nodiscard]] PerComponent pooled(std::span<const double> values) const;

    /// Likewise the largest.
    [[nodiscard]] PerComponent pooled_maximum(std::span<const double> values) const;

    /// Σ|ψ|² over the points, pooled, that a trajectory is to have.
    [[nodiscard]] const PerComponent& target(std::size_t trajectory) const { return targets_[trajectory]; }

    [[nodiscard]] std::vector<double> listed(const PerComponent& values) const {
        return {values.begin(), values.begin() + components_};
    }

    void visit(Archive& state) { state(targets_); }

private:
    std::size_t components_;
    std::vector<double> norm_;
    double volume_element_;
    Ensemble& ensemble_;
    Pointwise densities_, scaled_;
    std::vector<PerComponent> targets_;
};

/// `per_trajectory(first + c) * v_c`
Vector scaled_by_trajectory(const Vector& v, std::size_t first);

}  // namespace orrery::gp
