#pragma once

#include "compute/cpu/dispatch.hpp"
#include "models/pulse/on_host.hpp"
#include "models/pulse/terms/symbols.hpp"

/// The pointwise loops of a step, which `simd/loops.cpp` has for each instruction set.
namespace orrery::pulse {

/// A part of each array of `erk43.kernel`. The last three may be null.
struct StageLines {
    cpu::Line work;  ///< Comes with N, and leaves with the next argument of N.
    cpu::Line state, slope, spare, total, first_half, second_half;
    cpu::Line unweighted;
    const std::byte *weight, *before;
};

// Plain arrays, as `simd/` may use no standard template.
// NOLINTBEGIN(modernize-avoid-c-arrays)

/// What the terms read and write on one strip.
struct TermArguments {
    cpu::Line rows[row_count], at_time[time_count];
    const std::byte* at_point;  ///< One vector for each table.
    double along_z[z_count], constants[constant_count], domain_sign;
    uint responses;
    bool has_carrier;
};

/// Σ coefficient · table: phases in turns, and then losses.
struct ExponentTerms {
    const double* const* tables;
    const double* coefficients;
    uint phases, losses;
};

struct CpuLoops {
    /// Over the vectors from `first` to `end`. Returns the largest value of the function, if it has one.
    using TermLoop = double (*)(const TermArguments&, std::size_t first, std::size_t end);

    TermLoop terms[2][static_cast<std::size_t>(Term::count)];  ///< For one component and for two.
    void (*stages[stage_store_slope + 1])(const StageLines&, std::size_t vectors, double h, StepMeasures& sums);

    /// Sets these places of `to` to the propagator, or multiplies them by it.
    void (*propagate)(cpu::Line to, const ExponentTerms&, std::size_t first, std::size_t end, bool multiplies);

    /// to = from · factors + addend. The factors lie `step` vectors apart. Null ones are 1, those with a null imaginary
    /// part are real, and a null addend is 0.
    void (*multiply_add)(cpu::Line to, cpu::Line from, cpu::Line factors, std::size_t step, cpu::Line addend,
                         std::size_t vectors);

    /// As in `Nonlinearity::Operation`. Lanes hold either consecutive times, or a row each.
    void (*integrate)(cpu::Line row, bool lanes_are_times, std::size_t vectors);
    void (*sum)(cpu::Line row, bool lanes_are_times, std::size_t vectors);

    /// Vector j of the row is vector `slots[j]` of the strip, or zero if that is negative.
    void (*expand)(cpu::Line row, cpu::Line strip, const std::int32_t* slots, std::size_t vectors);
    void (*contract)(cpu::Line strip, cpu::Line row, const std::int32_t* slots, std::size_t vectors);

    /// Σ mask · |v|² over the vectors that are listed, each with a mask of its own.
    double (*masked_norm)(cpu::Line, const std::size_t* vectors, const std::byte* masks, std::size_t count);
};

// NOLINTEND(modernize-avoid-c-arrays)

ORRERY_IN_EACH_INSTRUCTION_SET(const CpuLoops& loops(Precision precision))

inline const CpuLoops& cpu_loops(Precision precision) {
    return ORRERY_CHOSEN(loops)(precision);
}

}  // namespace orrery::pulse
