#pragma once

#include "models/gross_pitaevskii/checks/grid_guard.hpp"

namespace orrery::gp {

/// The work of one stage. How it is cut into calls of `advance` never changes the arithmetic.
class Stepper {
public:
    Stepper() = default;
    virtual ~Stepper() = default;
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;

    /// Called first, unless `visit` loads a checkpoint.
    virtual void begin() = 0;

    struct Advance {
        std::size_t steps;
        bool at_row;
        std::vector<double> residuals;  ///< Of a ground stage: the worst before each step, and at the row.
        bool went_back = false;         ///< To the start of the stage, to take shorter steps.
    };

    /// Takes up to `most` steps after the stage's first `done`, but does not pass a row. The device is idle afterwards.
    virtual Advance advance(std::size_t done, std::size_t most) = 0;

    /// For a field that is not finite after so many steps. Goes back as `advance` may, or throws RunError.
    virtual void recover(std::size_t done) = 0;

    /// Of a timed stage.
    [[nodiscard]] virtual std::size_t steps_a_row() const { return 0; }

    /// False if a ground stage has run out of iterations.
    [[nodiscard]] virtual bool converged() const { return true; }

    virtual void visit(Archive& state) = 0;
};

std::unique_ptr<Stepper> make_timed_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble,
                                            GridGuard& guard, Sink& sink);
std::unique_ptr<Stepper> make_ground_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble);

}  // namespace orrery::gp
