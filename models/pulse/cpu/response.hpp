#pragma once

#include "compute/cpu/row_filter.hpp"
#include "models/pulse/cpu/step_kernels.hpp"
#include "models/pulse/cpu/strips.hpp"
#include "models/pulse/cpu/zone.hpp"

namespace orrery::pulse {

/// Q of a medium, or what its `Carrier` puts in that place, on one row of samples.
class Response {
public:
    /// What each thread needs of its own.
    struct Room {
        cpu::RealVectors s0, s1, s2, s3, spare;
        AlignedMemory scratch;
    };

    Response(const Equation& equation, const Strips& strips);

    [[nodiscard]] Room make_room() const;

    /// As `StepKernels::polarise`.
    Sighting apply(const Lines& field, std::size_t strip, const Moment& moment, const Room& room) const;

private:
    /// Calls `work(lines, vectors)` for the whole row, or for parts of it on several threads.
    template <class Work>
    void for_parts(const ResponseLines& lines, Work work) const;

    const Strips& strips_;
    const StepKernels& kernels_;
    std::array<double, 4> instant_;
    std::array<double, 3> mixing_{};
    cpu::RealVectors strength_, quadratic_;
    std::vector<cpu::RowFilter> filters_;
    Zone time_edge_;
};

}  // namespace orrery::pulse
