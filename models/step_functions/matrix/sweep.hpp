#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/base/precision.hpp"

/// The CPU uses a sweep line instead of merging pairs one by one. The breakpoints of a panel of functions are sorted
/// into one list of events, and each event closes an interval with every function of another panel. The terms are the
/// same as in a pairwise merge.
namespace orrery::step_functions {

/// The contribution of an interval of width w, on which the functions have the values f and g. As in `merge.kernel`.
enum class Term : std::uint8_t {
    absolute,  ///< w |f − g|
    square,    ///< w (f − g)²
    product,   ///< w f g
    largest,   ///< The maximum of |f − g| over intervals with w > 0.
    power,     ///< w (|f − g| / peak)ᵖ, where the peak is the entry of `largest`.
};

/// Events are sorted by time, then by `before`. This order does not depend on a function's index, so duplicate
/// functions get identical sums, and their distances tie exactly.
template <class T>
struct Event {
    T time;
    T before;  ///< The function's value before the event.
    T after;   ///< Its value after the event.
    T slot;    ///< Its index in the panel, plus `flush_mark` on every `flush_period`th of its events.
};

/// Long sums are accumulated in two stages, to keep their accuracy in float32.
constexpr std::size_t flush_period = 1024, flush_mark = 128;

constexpr std::size_t cpu_panel = 128;

/// The events are followed by a sentinel at infinity.
struct PanelView {
    const std::byte* events;
    std::size_t event_count, functions;
    bool flushes;
};

/// If both panels are the same, only the entries on and above the diagonal are valid.
struct PanelPair {
    PanelView rows, columns;
    Term term;
    double p, start;
    std::byte *sums, *peaks;  ///< Only `power` has peaks.
    std::size_t row_length;   ///< The row stride of `sums` and `peaks`.
};

constexpr std::size_t sweep_scratch_bytes = std::size_t{1} << 20U;

/// Defined in `simd/sweep.cpp` for each instruction set. `scratch` must be aligned for the widest.
using SweepKernel = void (*)(const PanelPair&, Precision, std::byte* scratch);

}  // namespace orrery::step_functions
