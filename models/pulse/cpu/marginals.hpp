#pragma once

#include "models/pulse/cpu/vector_layout.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

/// Of a beam, in which the lanes of a vector are points of the plane.
Marginals marginals_of(const cpu::ComplexVectors& field, const VectorLayout& layout, const Space& space,
                       Precision precision);

}  // namespace orrery::pulse
