#pragma once

#include "compute/device/stream.hpp"
#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// The scaled functions in the device's layout, which is that of `Scaling::pack`. The host keeps no copy of them.
class PackedFunctions {
public:
    /// Describes one function of a span. `first_step` and `index` are relative to the start of the span.
    struct Record {
        std::uint32_t first_step, breakpoints, index;
    };

    PackedFunctions(const Setup& setup, const Scaling& scaling, Precision precision);

    [[nodiscard]] std::size_t bytes() const { return starts_.back() * step_bytes_; }
    [[nodiscard]] std::size_t bytes(Side side, Span functions) const;

    void upload(Side side, Span functions, Stream& stream, const Buffer& to, std::size_t offset) const;

    /// Longest first, so that adjacent threads have similar work and short functions fill the end of a launch.
    [[nodiscard]] std::vector<Record> records(Side side, Span functions) const;

private:
    [[nodiscard]] std::size_t first_of(Side side) const { return side == Side::rows ? 0 : first_column_; }

    const Scaling& scaling_;
    std::size_t step_bytes_, first_column_;
    std::vector<std::size_t> starts_{0};  ///< In steps.
};

}  // namespace orrery::step_functions
