#pragma once

#include "models/pulse/cpu/step_kernels.hpp"
#include "models/pulse/cpu/sweep.hpp"
#include "models/pulse/cpu/zone.hpp"
#include "models/pulse/on_host.hpp"

namespace orrery::pulse {

/// What a shot keeps between steps.
struct Shot {
    cpu::ComplexVectors state, slope;
    bool is_primed = false;  ///< The slope is N of the state.
    double sign = 1;         ///< Of the domain for which that was found.
    std::vector<double> ionised;
};

/// Takes one shot at a time through a medium.
class Worker {
public:
    Worker(const Space& space, const TimeAxis& axis, Precision precision, bool is_alone);

    [[nodiscard]] const Sweep& sweep() const { return *sweep_; }

    /// Quick if it is there already.
    void enter(const std::shared_ptr<const Equation>& equation);

    void drift(Shot& shot, std::span<const double> coefficients);
    void advance(Shot& shot, StepperState& stride, const StepControl& rule, std::size_t attempts);

    /// The shot's field, in the sweep's arrangement of that domain.
    const cpu::ComplexVectors& field_in(Domain domain, const Shot& shot);

private:
    void exponential(const cpu::ComplexVectors& to, std::span<const double> coefficients, bool multiplies) const;
    void prepare_halves(double z, double h);
    Findings run(Stage stage, const Shot& shot, double h);
    Sighting respond(double z, double sign, bool is_last = false);
    void note_ionised(Shot& shot, StepperState& stride) const;
    void attempt(Shot& shot, StepperState& stride, const StepControl& rule);

    Precision precision_;
    const cpu::SimdKernels& simd_;
    const StepKernels& kernels_;
    std::unique_ptr<Sweep> sweep_;
    std::shared_ptr<const Equation> equation_;
    std::vector<cpu::RealVectors> exponents_;
    Sweep::Factors factors_;
    Zone band_edge_;
    cpu::ComplexVectors middle_, total_, first_half_, second_half_;
    double halves_made_for_ = 0;
};

}  // namespace orrery::pulse
