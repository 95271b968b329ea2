#pragma once

#include "compute/grid/reduction.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// The pointwise mathematics of the ground-state search. Each comment gives the fields that a call lists, and then
/// each trajectory's numbers; those marked with c come once for each component.
struct Descent {
    Descent(const Setup& setup, const Stage& stage, Grid& grid);

    /// d ← Dv and l ← −Ω Lz v. `spare` is overwritten. Without rotation `l` is neither written nor ever read.
    void apply_nonlocal(const Field& v, const Field& d, const Field& l, const Field& spare) const;

    /// s ← Q · IFFT[FFT(Q r)/(α + D̃)], Q = (α + W̃)^(−1/2).   α, min W (c), min D (c)
    void precondition(const Field& psi, const Field& r, const Field& s, const Call& call) const;

    Reduction state;      ///< ψ, Dψ, −ΩLzψ, p
    Pointwise residual;   ///< ψ, Dψ, −ΩLzψ.   μ (c)
    Reduction overlaps;   ///< ψ, r, s, the old r, the old p
    Pointwise direction;  ///< ψ, s, the old p: p = β p_old − s + γψ.   β, γ (c)
    Reduction along;      ///< ψ, r, p
    Reduction curvature;  ///< ψ, p, Dp, −ΩLz p: ⟨p, Jp − μp⟩.   the finite difference's δ, μ (c)
    Pointwise moved;      ///< ψ, p: scale · (ψ + θp).   θ, scale (c)
    Pointwise perturbed;  ///< ψ: with waves of no symmetry added where it is.   their size
    Pointwise either;     ///< a, b: a times its scale, or b.   whether b, scale (c)

    double largest_jump;          ///< Of V, from one point to the next.
    std::vector<double> least_d;  ///< Of each component's real diagonal.
    double largest_d;

private:
    Grid& grid_;
    Call at_start_;
    Pointwise identity_, dispersed_, times_kx_, times_ky_, rotated_, weighted_, smoothed_;
};

}  // namespace orrery::gp
