#pragma once

#include "compute/system/machine.hpp"
#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// The scaled functions in the device's layout. A step is (end, value) in the run's precision, and the last step of
/// each function never ends.
class PackedFunctions {
public:
    /// Describes one function of a span. `first_step` and `index` are relative to the start of the span.
    struct Record {
        std::uint32_t first_step, breakpoints, index;
    };

    PackedFunctions(const Setup& setup, const Scaling& scaling, Precision precision);

    [[nodiscard]] std::size_t bytes() const { return steps_.bytes().size(); }
    [[nodiscard]] std::span<const std::byte> steps(Side side, Span functions) const;

    /// Longest first, so that adjacent threads have similar work and short functions fill the end of a launch.
    [[nodiscard]] std::vector<Record> records(Side side, Span functions) const;

private:
    [[nodiscard]] std::size_t first_of(Side side) const { return side == Side::rows ? 0 : first_column_; }

    std::size_t step_bytes_, first_column_;
    std::vector<std::size_t> starts_{0};  ///< Includes space for breakpoints that the domain or rounding removes.
    std::vector<std::uint32_t> breakpoints_;
    LazyMemory steps_;
};

}  // namespace orrery::step_functions
