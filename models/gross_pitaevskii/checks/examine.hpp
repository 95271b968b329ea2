#pragma once

#include "models/gross_pitaevskii/stepping/ensemble.hpp"
#include "models/model.hpp"

namespace orrery::gp {

/// The checks that need no time step. Throws InputError for invalid input, and returns notes and violations.
Remarks examine(const Setup& setup, Precision precision);

/// Whether the equation of a real stage conserves the total norm.
bool conserves_norm(const Setup& setup, const Stage& stage);

/// Checks that G is Hermitian, as an imaginary or ground stage needs, at the state with which the stage begins.
void require_hermitian_now(const Stage& stage, Ensemble& ensemble);

}  // namespace orrery::gp
