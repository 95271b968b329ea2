#pragma once

#include "compute/cpu/row_filter.hpp"
#include "models/pulse/cpu/step_kernels.hpp"
#include "models/pulse/medium.hpp"

namespace orrery::pulse {

/// Q of a medium, on one strip of samples.
class Response {
public:
    /// What each thread needs of its own.
    struct Room {
        cpu::RealVectors s0, s1, s2, s3, spare;
        AlignedMemory scratch;
    };

    Response(const Medium& medium, const cpu::RowTransform& row, std::size_t spread, Precision precision);

    [[nodiscard]] Room make_room() const;

    /// As `StepKernels::polarise`. With one component `y` is null.
    double apply(cpu::Line x, cpu::Line y, const std::byte* strength, double g, const Room& room) const;

private:
    const StepKernels& kernels_;
    Precision precision_;
    std::size_t length_, places_;
    std::array<double, 4> instant_;
    std::vector<cpu::RowFilter> filters_;
};

}  // namespace orrery::pulse
