#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// z of the equation; −1 in imaginary time.
Complex evolution_factor(const Stage& stage);

/// ψ after N(h), the part of a step that is local in space, with the time frozen.
/// In imaginary time `mu` has the chemical potential of each component.
/// |h| is at most `longest`.
Vector local_step(const Setup& setup, const Stage& stage, const Real& h, double longest, std::span<const Real> mu = {});

/// ψ + amplitude · ξ, with ξ complex and ⟨|ξ|²⟩ = 1/dV.
Vector with_noise_added(const Setup& setup, const Matrix& amplitude);

/// The density of the interaction energy: ∫₀¹ 2λ Re ψ†G(λψ)ψ dλ.
Real interaction_energy(const Matrix& nonlinearity, const Vector& psi);

/// An upper bound on the norm of a term over the grid, as far as `exp` needs one.
double norm_for_exp(const Matrix& term, const Setup& setup, const Stage& stage);

}  // namespace orrery::gp
