#pragma once

#include <numeric>

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/stepping/ensemble_variables.hpp"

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

    /// Rescales ψ, without waiting. The variables must have been sent for this batch.
    void rescale();

    /// Fetches the variables, and throws RunError if a norm has been zero or not finite.
    void fetch(const Batch& batch);

    /// For each component, the sum of `values` over all that share its norm.
    template <class T>
    [[nodiscard]] std::vector<T> pooled(const std::vector<T>& values) const {
        return norm_.size() > 1 ? values
                                : std::vector<T>(values.size(), std::accumulate(values.begin(), values.end(), T()));
    }

    /// Likewise the largest.
    [[nodiscard]] std::vector<Real> pooled_maximum(const std::vector<Real>& values) const;

    void visit(Archive& state) { state(variables); }

    /// Its owner may add variables of its own, and have each `rescale` update them.
    EnsembleVariables variables;
    VariableUpdate update;
    std::vector<Real> targets;  ///< The variables for Σ|ψ|² over the points, pooled, that each component is to have.
    std::vector<Real> growth;   ///< In `update`, the ratios of the norms to their targets.

private:
    std::vector<double> norm_;
    double volume_element_;
    Ensemble& ensemble_;
    Reduction densities_;
    Pointwise scaled_;

    /// The first component that could not be normalised, counted from 1, and its norm.
    Real failed_component_, failed_norm_;
};

/// `factors_c * v_c`
Vector scaled_by_component(const Vector& v, const std::vector<Real>& factors);

}  // namespace orrery::gp
