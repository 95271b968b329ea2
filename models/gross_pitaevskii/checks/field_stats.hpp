#pragma once

#include <complex>

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// The statistics of ψ at one time that the accuracy checks use: sums over grid points, without dV, averaged over
/// trajectories.
struct FieldStats {
    /// ψ†Aψ and |Aψ|² for a term A of H.
    struct Moments {
        std::complex<double> first;
        double second = 0;
    };

    struct Component {
        double norm = 0;
        std::array<double, 3> outer{};  ///< The norm in the outer band of each axis.

        /// For each axis, the mean density on the box's first face and in a zone around it, times the number of points.
        std::array<double, 3> face{}, zone{};
        Moments kinetic, local;  ///< Of D, and of V + G.
    };

    static constexpr double denser = 256;

    double elapsed = 0;  ///< The time since the start of the stage.
    std::vector<Component> components;
    double interaction = 0, dense_interaction = 0;  ///< ψ†Gψ, with G at this density and at `denser` times it.
    double noise = 0;                               ///< The norm that noise adds per unit time.
    double multiplicative_noise = 0;                ///< The part of that which depends on ψ.
    bool has_empty_component = false, has_empty_trajectory = false;

    /// Summed over the components.
    [[nodiscard]] Component whole() const;

    /// The groups that evolve independently: each component, or their sum if the stage couples them. Empty ones are
    /// left out.
    [[nodiscard]] std::vector<Component> groups(const Stage& stage) const;
};

/// The growth rate of a component's amplitude under a term of H.
double growth_under(const FieldStats::Moments& part, double norm, const Stage& stage);

/// The modes from about 0.85 of the largest wave number on.
struct OuterBand {
    OuterBand(const Box& box, std::size_t axis);

    Real holds;       ///< The indicator function: 1 inside the band, and otherwise 0.
    double fraction;  ///< Of all modes.
};

/// Computes FieldStats asynchronously: call `start` for each batch, and `finish` with the output of `Grid::collect`.
class StatsReducer {
public:
    StatsReducer(const Setup& setup, const Stage& stage, Ensemble& ensemble);

    static constexpr std::size_t reductions = 2;
    void start(double elapsed, const Field& scratch);

    /// Adds the batch's contribution to `stats`.
    void finish(std::span<const std::vector<double>> collected, const Batch& batch, FieldStats& stats) const;

    /// Both, waiting for the result.
    FieldStats now(double elapsed, const Field& scratch);

private:
    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Pointwise identity_;
    Reduction in_space_, in_k_;
};

}  // namespace orrery::gp
