#pragma once

#include "models/gross_pitaevskii/stepping/ensemble.hpp"
#include "models/model.hpp"

namespace orrery::gp {

/// Refuses whatever can be seen to be wrong without taking a step, and remarks on the rest.
Remarks examine(const Setup& setup, Precision precision);

/// Whether the equation of a real stage keeps the total norm.
bool conserves_norm(const Setup& setup, const Stage& stage);

/// The check of G that an imaginary or ground stage needs, at the state with which it really begins.
void require_hermitian_now(const Stage& stage, Ensemble& ensemble);

}  // namespace orrery::gp
