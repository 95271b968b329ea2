#pragma once

#include "models/gross_pitaevskii/stepping/descent.hpp"

namespace orrery::gp {

/// The decisions of the ground-state search, as updates of each trajectory's variables. Each follows one of the sums of
/// `Descent`. Sums are over points, without dV, which cancels everywhere.
///
/// Every trajectory goes through the same passes, and takes part in what it needs: a new direction and a step along it,
/// half of a step that was too long, or nothing. So its results depend neither on the others nor on when the host
/// looks.
class SearchRules {
public:
    SearchRules(const Stage& stage, const Descent& descent, Normaliser& normaliser, double epsilon);

    /// A descent preserves the symmetry of its initial guess, and so may end on a saddle point. The result is therefore
    /// perturbed once, and replaced if the second descent reaches a lower energy.
    static constexpr double first_descent = 0, second_descent = 1, converged = 2;

    VariableUpdate after_state, after_along, after_curvature;

    /// It reports whether it has tested for convergence, and the residual.
    VariableUpdate after_overlaps;

    Real phase, residual;
    Real has_failed;  ///< The field is not finite.
    Real tests_left;  ///< For convergence, before the trajectory pauses.
    Real steps_left;  ///< Before the stage has run out of iterations.
    Real resumes;     ///< It has been perturbed since its last test, and has yet to take the step that follows that.
    Real halvings;    ///< Of the present step; 0 once that is accepted.

private:
    /// The minimum so far, and the number of tests that it has lasted, which is 0 before the first.
    struct RunningMinimum {
        Real value, age;
    };

    void describe_state();
    void judge_step();
    void choose_step();

    /// Returns whether the trajectory takes a step.
    Real test_convergence();
    void choose_direction(const Real& turns);

    /// The coefficients of ψ in a vector whose overlaps with its components are given.
    [[nodiscard]] std::vector<Real> projection_on_psi(const std::vector<Real>& overlaps) const;

    /// The θ that moves ψ by its own size.
    [[nodiscard]] Real reach() const;

    const Stage& stage_;
    const Descent& descent_;
    const Normaliser& normaliser_;
    double epsilon_;

    // Graphs of the sums of the present ψ.
    std::vector<Real> norm_;
    Real size_, energy_, energy_rounding_, scale_;

    // Variables.
    Real wall_;            ///< From 0 for a smooth V, to 1 for one that jumps by far more than the state's energy.
    Real old_rs_;          ///< ⟨r_old, s_old⟩; 0 at first.
    Real highest_energy_;  ///< That the present step may reach.
    Real first_energy_, first_residual_;  ///< Where the first descent ended.
    RunningMinimum least_rs_, least_energy_;
    std::vector<Real> taken_;  ///< The multiple of p that the present step has put into each component of ψ.
};

}  // namespace orrery::gp
