#pragma once

#include "models/pulse/cpu/edge_mask.hpp"
#include "models/pulse/cpu/loops.hpp"
#include "models/pulse/cpu/traversal.hpp"
#include "models/pulse/engine/erk43.hpp"
#include "models/pulse/on_host.hpp"

namespace orrery::pulse {

/// What a shot keeps between steps.
struct Shot {
    cpu::ComplexVectors state, slope;
    bool has_slope = false;  ///< The slope is N of the state.
    double sign = 1;         ///< Of the crystal's domain for which that was found.
    std::vector<double> ionised;
};

/// Takes one shot at a time through an element.
class CpuStepper {
public:
    CpuStepper(const Space& space, const TimeAxis& axis, Precision precision, bool has_all_threads);

    [[nodiscard]] const Traversal& traversal() const { return *traversal_; }

    /// Does nothing if that is the present one.
    void enter(const std::shared_ptr<const Equation>& equation);

    void drift(Shot& shot, std::span<const double> coefficients);
    void advance(Shot& shot, StepperState& state, const StepControl& control, std::size_t attempts);

    /// The shot's field, in the traversal's layout of that domain.
    const cpu::ComplexVectors& field_in(Domain domain, const Shot& shot);

private:
    void propagate(const cpu::ComplexVectors& to, std::span<const double> coefficients, bool multiplies) const;
    void update_propagators(double z, double h);
    void run_stage(const Stage& stage, const Shot& shot, double h, StepMeasures& measures);
    StepMeasures run(std::span<const Stage> stages, const Shot& shot, double z, Step step);

    Precision precision_;
    const CpuLoops& loops_;
    std::unique_ptr<Traversal> traversal_;
    std::shared_ptr<const Equation> equation_;
    std::vector<cpu::RealVectors> exponents_;
    SpectralFactors factors_;
    EdgeMask band_edge_;
    cpu::ComplexVectors spare_, total_, first_half_, second_half_;
    double propagators_step_ = 0;  ///< For which the last two were made.
};

}  // namespace orrery::pulse
