#pragma once

#include "models/gross_pitaevskii/checks/grid_monitor.hpp"
#include "models/gross_pitaevskii/results/recorder.hpp"

namespace orrery::gp {

/// The state of a run, and what is done to it outside the steps of its stages.
class Condensate {
public:
    /// It refers to its arguments. `collapses` is that of the `Revision`.
    Condensate(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses, const Target& target,
               Sink& sink);

    /// Continues with the state of one that has the same grid.
    void take_over(Condensate& previous);

    [[nodiscard]] Ensemble& ensemble() const { return *ensemble_; }
    void make_ensemble(std::size_t count);

    /// All trajectories are identical until noise is first added, so only one is computed until then.
    void expand_ensemble();

    void write_axes();
    void set_initial_state();

    /// Applies what comes before the stage's first step.
    void enter(const Stage& stage);

    void examine_ground_state(const Stage& stage, bool converged, std::size_t iterations, double residual);

    /// It serves until `leave_stage`, or until the ensemble changes.
    Recorder& recorder_for(const Stage& stage);
    void leave_stage() { recorder_.reset(); }

    Array first_psi();

    GridMonitor monitor;

private:
    void replace_psi(const Vector& state, double time, std::uint64_t draw = 0);
    void add_noise(const Matrix& amplitude, double time, std::uint64_t draw);
    void copy_from_device(const DeviceArray& states);

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    std::unique_ptr<Ensemble> ensemble_;
    std::unique_ptr<Recorder> recorder_;
};

}  // namespace orrery::gp
