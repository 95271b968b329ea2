#pragma once

#include <complex>

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// What the checks see of ψ at one time: sums over the points, without dV, in the mean over trajectories.
struct Look {
    /// ψ†Aψ and |Aψ|² of a part A of H.
    struct Moments {
        std::complex<double> first;
        double second = 0;
    };

    struct Component {
        double norm = 0;
        std::array<double, 3> outer{};  ///< The norm in the outer band of each axis.

        /// The norm that the box would have at the density of an axis's first face, and at that of a zone around it.
        std::array<double, 3> face{}, zone{};
        Moments kinetic, local;  ///< Of D, and of V + G.
    };

    static constexpr double denser = 256;

    double elapsed = 0;  ///< Within the stage.
    std::vector<Component> components;
    double interaction = 0, dense_interaction = 0;  ///< ψ†Gψ, with G at this density and at `denser` times it.
    double noise = 0;                               ///< The norm that noise adds in unit time.
    double multiplicative_noise = 0;                ///< The part of that which depends on ψ.
    bool has_empty_component = false, has_empty_trajectory = false;

    /// All components as one.
    [[nodiscard]] Component whole() const;

    /// Those that evolve as one: each, or all if the stage couples them. None is empty.
    [[nodiscard]] std::vector<Component> groups(const Stage& stage) const;
};

/// How fast a component's amplitude grows under a part of H.
double growth_under(const Look::Moments& part, double norm, const Stage& stage);

/// The modes from about 0.85 of the largest wave number on.
struct OuterBand {
    OuterBand(const Box& box, std::size_t axis);

    Real holds;    ///< 1 or 0.
    double share;  ///< Of all modes.
};

/// Takes Looks without waiting for the device: `start` for each batch, and `finish` with what the grid has collected.
class Looker {
public:
    Looker(const Setup& setup, const Stage& stage, Ensemble& ensemble);

    static constexpr std::size_t reductions = 2;
    void start(double elapsed, const Field& scratch);

    /// Adds the batch's share to `look`.
    void finish(std::span<const std::vector<double>> collected, const Batch& batch, Look& look) const;

    /// Both, with a wait.
    Look now(double elapsed, const Field& scratch);

private:
    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Pointwise identity_;
    Reduction in_space_, in_k_;
};

}  // namespace orrery::gp
