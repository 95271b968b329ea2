#pragma once

#include "compute/grid/grid.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// K(h) = exp(z h (D − Ω Lz)), for one h or for that which a uniform gives. |h| is at most `longest`.
class KineticStep {
public:
    KineticStep(Grid& grid, const Setup& setup, const Stage& stage, const Real& h, double longest);

    /// Steps should alternate `reversed`. Where D is a sum over the axes, their order is free, and one step then ends
    /// on the axis with which the next begins: in 2-D a whole step is a single pass over memory.
    void operator()(const Field& psi, const Call& call, bool reversed) const;

private:
    void rotate_and_disperse(const Field& psi, const Call& call) const;

    struct AxisFactor {
        std::optional<std::size_t> axis;  ///< None for a factor that is the same for all k.
        Pointwise factor;
    };

    Grid& grid_;
    std::size_t axes_;
    std::vector<AxisFactor> by_axis_;
    Pointwise whole_, shear_x_, shear_y_;
};

}  // namespace orrery::gp
