#pragma once

#include <map>

#include "compute/cpu/row_filter.hpp"
#include "models/pulse/cpu/edge_mask.hpp"
#include "models/pulse/cpu/strips.hpp"
#include "models/pulse/terms/nonlinearity.hpp"

namespace orrery::pulse {

/// Real factors of N and of its argument, over the modes. Null where they are 1.
struct SpectralFactors {
    cpu::RealVectors weight, before;
};

/// Evaluates a `Nonlinearity` on one strip at a time.
class Evaluation {
public:
    /// With `slots`, strips hold only some vectors of a row's spectrum, as `CpuLoops::expand` takes them.
    Evaluation(const Equation& equation, const Strips& strips, std::span<const std::int32_t> slots,
               std::size_t threads);

    void move_to(const EvaluationPoint& at);

    /// Replaces a spectrum by N. The unweighted terms go in `unweighted`, unless that is null.
    StepMeasures run(const Lines& field, const Lines& unweighted, std::size_t strip, std::size_t thread);

    /// The part of that between the transforms. If there are no other inputs and outputs, the caller may do the rest.
    StepMeasures run_operations(const Lines& field, std::size_t strip, std::size_t thread);
    [[nodiscard]] bool has_branches() const { return !terms_.inputs.empty() || !terms_.outputs.empty(); }
    [[nodiscard]] const SpectralFactors& factors() const { return factors_; }

    /// As `Engine::ionised`, of the last evaluation that was measured.
    [[nodiscard]] const std::vector<double>& ionised() const { return ionised_; }

private:
    struct Scratch {
        std::array<cpu::ComplexVectors, row_count> rows;
        AlignedMemory fft;
        TermArguments arguments{};
    };

    void run_operation(const Nonlinearity::Operation& operation, const Scratch& scratch) const;
    double run_term(Term term, const TermArguments& arguments) const;
    void to_samples(cpu::Line row, cpu::Line strip, uint component, const Scratch& scratch) const;
    void to_spectrum(cpu::Line strip, cpu::Line row, cpu::Line unweighted, uint component,
                     const Scratch& scratch) const;

    const Strips& strips_;
    const CpuLoops& loops_;
    Nonlinearity terms_;
    std::span<const std::int32_t> slots_;
    std::size_t strip_vectors_;
    SpectralFactors factors_;
    cpu::RealVectors at_point_;  ///< [strip][table][lane]
    std::vector<cpu::ComplexVectors> at_time_;
    std::map<uint, cpu::ComplexVectors> branch_factors_;  ///< Both by their index in `Nonlinearity::spectra`.
    std::map<uint, cpu::RowFilter> filters_;
    EdgeMask time_edge_;
    std::vector<Scratch> scratch_;  ///< For each thread.
    std::vector<double> ionised_;
    bool is_measured_ = false;
};

}  // namespace orrery::pulse
