#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/base/precision.hpp"

/// The CPU does not merge pairs of functions one by one. The breakpoints of a panel of functions are sorted into one
/// list, and each of these events closes an interval with every function of another panel. The terms are those of the
/// merge.
namespace orrery::step_functions {

/// What an interval of width w, on which the functions are f and g, adds to an entry. As in `merge.kernel`.
enum class Term : std::uint8_t {
    absolute,  ///< w |f − g|
    square,    ///< w (f − g)²
    product,   ///< w f g
    largest,   ///< The entry is raised to |f − g|, unless w is 0.
    power,     ///< w (|f − g| / peak)ᵖ, where the peak is the entry of `largest`.
};

/// Events are in order of time, and then of `before`. That order does not depend on the place of a function, so
/// duplicates get the same terms in the same sums, and their distances tie exactly.
template <class T>
struct Event {
    T time;
    T before;  ///< The function's value until now.
    T after;   ///< Its value from now on.
    T slot;    ///< Its place in the panel, plus `flush_mark` for every `flush_period`th of its events.
};

/// Long sums are made in two stages, or they would lose digits in float32.
constexpr std::size_t flush_period = 1024, flush_mark = 128;

constexpr std::size_t cpu_panel = 128;

/// Its events are followed by one at infinity.
struct PanelView {
    const std::byte* events;
    std::size_t event_count, functions;
    bool flushes;
};

/// If both panels are one, only the entries on and above the diagonal count.
struct PanelPair {
    PanelView rows, columns;
    Term term;
    double p, start;
    std::byte *sums, *peaks;  ///< Only `power` has peaks.
    std::size_t row_length;   ///< Of those two.
};

constexpr std::size_t sweep_scratch_bytes = std::size_t{1} << 20U;

/// `simd/sweep.cpp` has it for each instruction set. `scratch` is aligned for any of them.
using SweepKernel = void (*)(const PanelPair&, Precision, std::byte* scratch);

}  // namespace orrery::step_functions
