#pragma once

#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// One term of Im L or of −Re L, in 1/m: a function of `progress()` times a function of the component and ω.
struct LinearTerm {
    Real coefficient;
    std::function<double(std::size_t, double)> shape;
};

/// The element must be a medium, and outlive the terms. Terms with a zero coefficient are omitted.
std::vector<LinearTerm> phase_terms(const Element& element);
std::vector<LinearTerm> loss_terms(const Element& element);

/// β₂ at a medium's entrance, as a function of ω. It refers to the element.
std::function<double(double)> curvature_of(const Element& element);

}  // namespace orrery::pulse
