#pragma once

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

namespace orrery::gp {

/// The pointwise mathematics of the ground-state search. Each comment gives the fields that a call lists. A program
/// with a condition leaves the other trajectories as they are, to the last bit.
struct Descent {
    /// It adds the variables that it reads, and those for its sums, to the normaliser's.
    Descent(const Setup& setup, const Stage& stage, Grid& grid, Normaliser& normaliser);

    /// d ← Dv and l ← −Ω Lz v. `spare` is overwritten. Without rotation `l` is neither written nor ever read.
    void apply_nonlocal(const Field& v, const Field& d, const Field& l, const Field& spare) const;

    /// s ← Q · IFFT[FFT(Q r)/(α + D − min D)], Q = (α + W − min W)^(−1/2)
    void precondition(const Field& psi, const Field& r, const Field& s, const Call& call) const;

    // Variables. Those in vectors come once for each component, and conditions are 1 or 0.
    Real needs_residual, turns, moves, perturbs, returns;
    Real alpha, beta;
    Real delta;  ///< Of a finite difference along p.
    std::vector<Real> mu, least_w, gamma, shift, scale;

    Reduction state;      ///< ψ, Dψ, −ΩLzψ, p
    Pointwise residual;   ///< ψ, Dψ, −ΩLzψ, the old r: Hψ − μψ if it `needs_residual`, or else the old r.
    Reduction overlaps;   ///< ψ, r, s, the old r, the old p
    Pointwise direction;  ///< ψ, s, the old p: p = β p_old − s + γψ if it `turns`.
    Reduction along;      ///< ψ, r, p
    Reduction curvature;  ///< ψ, p, Dp, −ΩLz p: ⟨p, Jp − μp⟩.
    Pointwise moved;      ///< ψ, p: scale · (ψ + shift · p) if it `moves`.
    Pointwise saved;      ///< A copy, ψ: ψ if it `perturbs`.
    Pointwise perturbed;  ///< ψ: with waves of no symmetry added where it is, if it `perturbs`.
    Pointwise exchanged;  ///< ψ, the copy: ψ normalised if it `perturbs`, and the copy if it `returns`.

    double largest_jump;        ///< Of V, from one point to the next.
    std::vector<Real> least_d;  ///< Of each component's real diagonal, pooled.
    double largest_d;

private:
    Grid& grid_;
    Call at_start_;
    Pointwise identity_, dispersed_, times_kx_, times_ky_, rotated_, weighted_, smoothed_;
};

}  // namespace orrery::gp
