#pragma once

#include "compute/cpu/simd.hpp"
#include "models/pulse/physics/rate_law.hpp"

/// The loops of the terms that only the CPU has, which `simd/terms.cpp` has for each instruction set. Where a carrier
/// c is given, the real field Re(c a) stands for a. With `is_spread` the lanes of a row hold consecutive times.
namespace orrery::pulse {

struct TermKernels {
    /// to = factor · scale · |a|² of both components, of which `y` may be null. `scale` is one vector.
    void (*intensity)(std::byte* to, cpu::Line x, cpu::Line y, cpu::Line carrier, const std::byte* scale, double factor,
                      std::size_t vectors);

    /// to = reals · a, and times c̄.
    void (*weigh)(cpu::Line to, cpu::Line a, cpu::Line carrier, const std::byte* reals, std::size_t vectors);

    /// to += (re + i im) · from, and times `factors` unless that is null.
    void (*add_product)(cpu::Line to, cpu::Line from, cpu::Line factors, double re, double im, std::size_t vectors);

    /// For a law that gives the chance w in one time step, `ionised` becomes x = 1 − exp(−∫w), and v becomes w (1 −
    /// x)/v.
    void (*ionise)(std::byte* v, std::byte* ionised, const RateLaw& law, bool is_spread, std::size_t vectors);

    /// u becomes exp(−∫u), or with `is_average` 1/(1 + Σu).
    void (*saturate)(std::byte* u, bool is_average, bool is_spread, std::size_t vectors);
};

const TermKernels& term_kernels(Precision precision);

}  // namespace orrery::pulse
