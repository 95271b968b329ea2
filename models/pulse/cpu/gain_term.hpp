#pragma once

#include "models/pulse/cpu/strips.hpp"
#include "models/pulse/cpu/term_kernels.hpp"

namespace orrery::pulse {

/// Gain that saturates: N gains ½ g √ℓ F[G b], with b = F⁻¹[√ℓ Ã].
class GainTerm {
public:
    GainTerm(const Equation& equation, const Strips& strips, std::size_t threads);

    void move_to(double z);

    /// Both are spectra.
    void add_to(const Lines& term, const Lines& field, std::size_t strip, std::size_t thread);

private:
    struct Room {
        cpu::RealVectors left;  ///< G
        cpu::ComplexVectors filtered;
        AlignedMemory scratch;
    };

    const Strips& strips_;
    const TermKernels& kernels_;
    const Gain& gain_;
    Profiles along_z_;  ///< g times the length, and 1/E_sat.
    double peak_ = 0, saturation_ = 0;
    cpu::RealVectors root_, scale_;
    cpu::ComplexVectors emission_;
    std::vector<Room> rooms_;
};

}  // namespace orrery::pulse
