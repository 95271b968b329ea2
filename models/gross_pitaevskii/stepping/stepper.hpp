#pragma once

#include "compute/base/polymorphic.hpp"
#include "models/gross_pitaevskii/checks/grid_monitor.hpp"

namespace orrery::gp {

/// Integrates one stage. The results do not depend on how it is divided among calls of `advance`.
class Stepper : public Polymorphic {
public:
    /// Called first, unless `visit` loads a checkpoint. For a `Stage::part`, call it again for the next part of the
    /// same duration.
    virtual void begin() = 0;

    /// For a `Stage::part`: puts ψ back to what it was at `begin`.
    virtual void abandon() {}

    /// How many random-number counters a timed stage uses.
    [[nodiscard]] virtual std::uint64_t draws() const { return 0; }

    struct Advance {
        std::size_t steps;
        bool at_row;
        std::vector<double> residuals;  ///< Of a ground stage: the largest before each step, and at the end.
        bool has_restarted = false;     ///< The stage has started again, with shorter steps.
    };

    /// Takes up to `most` steps after the stage's first `done`, but does not pass a row. The device is idle afterwards.
    virtual Advance advance(std::size_t done, std::size_t most) = 0;

    /// For a field that is not finite after so many steps. Restarts the stage with shorter steps, or throws RunError.
    virtual void recover(std::size_t done) = 0;

    /// Of a timed stage.
    [[nodiscard]] virtual std::size_t steps_per_row() const { return 0; }

    /// False if a ground stage has run out of iterations.
    [[nodiscard]] virtual bool converged() const { return true; }

    virtual void visit(Archive& state) = 0;
};

std::unique_ptr<Stepper> make_timed_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble,
                                            GridMonitor& monitor, Sink& sink);
std::unique_ptr<Stepper> make_ground_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble);

}  // namespace orrery::gp
