#pragma once

#include "models/pulse/setup.hpp"

namespace orrery::pulse {

/// A summand of Im L or of −Re L, in 1/m: a function of `progress()` times one of the component and ω.
struct LinearTerm {
    Real coefficient;
    std::function<double(std::size_t, double)> shape;
};

/// Both are of a passage, to which they refer. None has the coefficient 0.
std::vector<LinearTerm> phase_terms(const Optic& optic);
std::vector<LinearTerm> loss_terms(const Optic& optic);

/// β₂ at a passage's entrance.
double curvature_at(const Optic& optic, double omega);

}  // namespace orrery::pulse
