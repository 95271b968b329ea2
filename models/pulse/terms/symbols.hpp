#pragma once

#include <cstdint>

namespace orrery::pulse {

using uint = unsigned;

#include "models/pulse/terms/symbols.kernel"

/// The work rows: complex lines along the time axis, in which N is evaluated. Each entry gives the first row of a
/// group, and how many it has at most. An element uses only those that its terms need.
#define ORRERY_PULSE_ROWS(ENTRY) \
    ENTRY(field, 0, 2)           \
    ENTRY(unweighted, 2, 2)      \
    ENTRY(raman, 4, 3)           \
    ENTRY(rotational, 7, 1)      \
    ENTRY(response, 8, 1)        \
    ENTRY(dose, 9, 1)            \
    ENTRY(current, 10, 2)        \
    ENTRY(loss, 12, 2)           \
    ENTRY(energy, 14, 1)         \
    ENTRY(gain, 15, 2)
constexpr uint row_count = 17;

/// The functions of the kernels in this folder, each with the rows that it reads and those that it writes.
#define ORRERY_PULSE_TERMS(ENTRY)                                               \
    ENTRY(nonlinear_phase_rate, field_rows, 0)                                  \
    ENTRY(raman_source, field_rows, raman_rows)                                 \
    ENTRY(kerr_and_raman, field_rows | raman_rows, field_rows)                  \
    ENTRY(field_polarisation, field_rows | raman_rows, field_rows)              \
    ENTRY(rotational_source, field_rows, rotational_rows)                       \
    ENTRY(rotational_response, 0, response_rows)                                \
    ENTRY(rotational_raman, field_rows | rotational_rows, rotational_rows)      \
    ENTRY(ionisation_rate, field_rows, dose_rows)                               \
    ENTRY(plasma, field_rows | dose_rows, dose_rows | current_rows | loss_rows) \
    ENTRY(saturating_power, gain_rows, energy_rows)                             \
    ENTRY(saturated_gain, gain_rows | energy_rows, gain_rows)

/// A set of rows, with a bit for each.
using RowSet = std::uint32_t;

[[gnu::always_inline]] constexpr RowSet rows_from(uint first, uint count = 1) {
    return ((1U << count) - 1) << first;
}

#define ORRERY_DECLARE_ROWS(name, first, count) \
    constexpr uint row_##name = first;          \
    constexpr RowSet name##_rows = rows_from(first, count);
ORRERY_PULSE_ROWS(ORRERY_DECLARE_ROWS)
#undef ORRERY_DECLARE_ROWS

#define ORRERY_NAME_TERM(name, reads, writes) name,
enum class Term : std::uint8_t { ORRERY_PULSE_TERMS(ORRERY_NAME_TERM) count };
#undef ORRERY_NAME_TERM

}  // namespace orrery::pulse
