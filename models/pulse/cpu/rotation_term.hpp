#pragma once

#include "compute/cpu/row_filter.hpp"
#include "models/pulse/cpu/strips.hpp"
#include "models/pulse/cpu/term_kernels.hpp"

namespace orrery::pulse {

/// Rotational Raman scattering, of one component: i g strength Q gains i ω_r A R∗I/(2ε₀²c²). Of a field, c̄ Re(cA)
/// stands for A, and the term is four times as large. The rows are padded to twice their length, so R is not periodic.
///
/// In a flow R decays faster where the gas is denser. The filter is made for the nearest of some decay rates, and
/// exp(−δ(t − t′)) = exp(−δt) exp(δt′) takes care of the rest δ.
class RotationTerm {
public:
    RotationTerm(const Equation& equation, const Strips& strips, std::size_t threads);

    void move_to(double z);

    /// From the samples of the field.
    void prepare(cpu::Line field, std::size_t strip, std::size_t thread);
    void add_to(cpu::Line samples, std::size_t thread) const;

private:
    struct Room {
        cpu::ComplexVectors padded, term;
        AlignedMemory scratch;
    };

    void make_filter(double damping);

    const Strips& strips_;
    const TermKernels& kernels_;
    const Rotation& rotation_;
    Profiles along_z_;  ///< η and η/area.
    std::vector<double> response_;
    std::vector<std::size_t> samples_;
    cpu::RealVectors scale_, rising_, falling_;  ///< The last two are exp(±δt), or null.
    std::optional<cpu::RowFilter> filter_;
    double filter_damping_ = 0, damping_ = 0, size_ = 0;
    std::vector<Room> rooms_;
};

}  // namespace orrery::pulse
