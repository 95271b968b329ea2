#pragma once

#include "models/pulse/cpu/strips.hpp"
#include "models/pulse/cpu/term_kernels.hpp"

namespace orrery::pulse {

/// The current of the free electrons, and what it costs to free them:
///
///     N gains −e²/(2ε₀m_e c n_r) F[ρ_e A]/(ν_c − iω) − F[U W (ρ₀ − ρ_e) A/(2I)]
///
/// Of a field, c̄ Re(cA) stands for A, the first term is twice as large, and both have the factor `before`.
class PlasmaTerm {
public:
    PlasmaTerm(const Equation& equation, const Strips& strips, std::size_t threads);

    void move_to(double z);

    /// From the samples of the field.
    void prepare(const Lines& field, std::size_t strip, std::size_t thread);

    /// To `count` vectors of a component's spectrum, from the vector `first` on.
    void add_to(cpu::Line part, std::size_t component, std::size_t first, std::size_t count, std::size_t thread) const;

    /// ρ_e/ρ₀ at the last time, for each point, as last prepared.
    [[nodiscard]] const std::vector<double>& ionised() const { return ionised_; }

private:
    struct Room {
        cpu::RealVectors cost, share;
        cpu::ComplexVectors current, absorbed;
        AlignedMemory scratch;
    };

    const Strips& strips_;
    const TermKernels& kernels_;
    RateLaw law_;
    Profiles along_z_;                         ///< ρ₀ and 1/area.
    double neutrals_ = 0, concentration_ = 0;  ///< Those, as shares of their largest.
    cpu::RealVectors scale_;
    cpu::ComplexVectors drude_, absorption_;
    std::vector<Room> rooms_;
    std::vector<double> ionised_;
};

}  // namespace orrery::pulse
