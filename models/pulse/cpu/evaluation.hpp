#pragma once

#include "models/pulse/cpu/gain_term.hpp"
#include "models/pulse/cpu/plasma_term.hpp"
#include "models/pulse/cpu/response.hpp"
#include "models/pulse/cpu/rotation_term.hpp"

namespace orrery::pulse {

/// All terms of N on one strip, from its spectrum to theirs.
class Evaluation {
public:
    /// With `slots`, strips hold only some vectors of a row's spectrum, as `StepKernels::expand` takes them.
    Evaluation(const Equation& equation, const Strips& strips, std::span<const std::int32_t> slots,
               std::size_t threads);

    void move_to(const Moment& moment);

    /// Replaces the field. The terms without weight go in `apart`, unless that is null. Returns as `Response::apply`.
    Sighting run(const Lines& field, const Lines& apart, std::size_t strip, std::size_t thread);

    [[nodiscard]] std::vector<double> ionised() const { return plasma_ ? plasma_->ionised() : std::vector<double>(); }

private:
    struct Room {
        cpu::ComplexVectors rows, unweighted;
        AlignedMemory scratch;
        Response::Room response;
    };

    void to_samples(cpu::Line row, cpu::Line strip, std::size_t component, std::size_t thread) const;
    void to_spectrum(cpu::Line strip, cpu::Line row, std::size_t component, std::size_t thread) const;

    const Strips& strips_;
    const StepKernels& kernels_;
    std::span<const std::int32_t> slots_;
    std::size_t strip_vectors_;
    std::array<cpu::RealVectors, 2> before_, after_;
    cpu::RealVectors absorber_;  ///< Null if all terms have a weight.
    Response response_;
    std::optional<PlasmaTerm> plasma_;
    std::optional<RotationTerm> rotation_;
    std::optional<GainTerm> gain_;
    std::vector<Room> rooms_;
    Moment moment_;
};

}  // namespace orrery::pulse
