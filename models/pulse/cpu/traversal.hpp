#pragma once

#include "compute/base/polymorphic.hpp"
#include "models/pulse/cpu/evaluation.hpp"

namespace orrery::pulse {

/// A part of the work array's spectrum, while it is in the cache.
struct SpectrumPart {
    cpu::Line work, unweighted;  ///< The second is null unless `Equation::has_unweighted_terms`.
    std::size_t place, vectors;  ///< In the layout of the modes.
    std::size_t task;            ///< Parts of one task come in order, from one thread.
};

/// Carries a work array between modes and samples, in as few passes over memory as the grid allows.
class Traversal : public Polymorphic {
public:
    using Visitor = std::function<void(const SpectrumPart&)>;

    /// Of the modes in a stepper's arrays, or of the other domains in `work`.
    [[nodiscard]] virtual const VectorLayout& layout(Domain domain) const = 0;
    [[nodiscard]] const cpu::ComplexVectors& work() const { return work_; }
    [[nodiscard]] virtual std::size_t tasks() const = 0;
    [[nodiscard]] virtual bool uses_threads() const = 0;

    /// Returns what the stepper must still multiply N and its argument by.
    virtual SpectralFactors enter(const Equation& equation) = 0;

    /// The last forward transform, the visit, and the first inverse transform.
    virtual void in_spectrum(cpu::Way way, const Visitor& visitor) = 0;

    /// All that an evaluation of N does between two such visits.
    virtual StepMeasures evaluate(const EvaluationPoint& at) = 0;

    [[nodiscard]] const std::vector<double>& ionised() const { return evaluation_->ionised(); }

    /// The rest of the inverse transform, and the start of the forward one from the point spectra.
    virtual void finish_inverse(Domain /*domain*/) {}
    virtual void start_forward() {}

protected:
    cpu::ComplexVectors work_;
    std::optional<Evaluation> evaluation_;
};

/// With `has_all_threads` the threads share the one row. Otherwise each has shots of its own.
std::unique_ptr<Traversal> make_fibre_traversal(const Space& space, const TimeAxis& axis, Precision precision,
                                                bool has_all_threads);
std::unique_ptr<Traversal> make_beam_traversal(const Space& space, const TimeAxis& axis, Precision precision);

}  // namespace orrery::pulse
