#pragma once

#include "models/gross_pitaevskii/ensemble.hpp"

namespace orrery::gp {

/// The work of one stage. How it is cut into calls of `advance` never changes the arithmetic.
class Stepper {
public:
    Stepper() = default;
    virtual ~Stepper() = default;
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;

    /// Either this or `restore` is called first.
    virtual void begin() {}

    struct Advance {
        std::size_t steps;
        bool at_row;
        std::vector<double> residuals;  ///< Of a ground stage: the worst before each step, and at the row.
    };

    /// Takes up to `most` steps after the stage's first `done`, but does not pass a row.
    virtual Advance advance(std::size_t done, std::size_t most) = 0;

    /// False if a ground stage has run out of iterations.
    [[nodiscard]] virtual bool converged() const { return true; }

    virtual void save(Checkpoint& /*checkpoint*/) const {}
    virtual void restore(const Checkpoint& /*checkpoint*/) {}
};

std::unique_ptr<Stepper> make_real_time_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble);
std::unique_ptr<Stepper> make_imaginary_time_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble);
std::unique_ptr<Stepper> make_ground_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble);

/// Up to `most` steps of a timed stage, ending at the next row if that is nearer.
inline Stepper::Advance steps_towards_row(const Stage& stage, std::size_t done, std::size_t most) {
    const std::size_t left = stage.steps_a_row - done % stage.steps_a_row;
    return {std::min(most, left), most >= left};
}

}  // namespace orrery::gp
