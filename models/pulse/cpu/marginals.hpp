#pragma once

#include "models/pulse/cpu/vector_layout.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// Finds those of a beam's marginals that belong to the domain of `field`. The lanes of its vectors are points of the
/// plane.
void find_beam_marginals(const cpu::ComplexVectors& field, Domain domain, const VectorLayout& layout,
                         const Space& space, Precision precision, const Marginals& found);

}  // namespace orrery::pulse
