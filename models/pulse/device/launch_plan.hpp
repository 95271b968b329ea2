#pragma once

#include "models/pulse/device/layout.hpp"
#include "models/pulse/engine/erk43.hpp"
#include "models/pulse/terms/nonlinearity.hpp"

namespace orrery::pulse {

/// Each instruction, and what it does in `visit.kernel` with its arguments a, b and c, and with its `factor` from a
/// table. The first two have kernels of their own, and the next two take a whole tile. The rest are pointwise, and are
/// followed by the `Term`s.
#define ORRERY_PULSE_OPCODES(ENTRY)                                                                \
    ENTRY(hankel, "")                                                                              \
    ENTRY(scan, "")                                                                                \
    ENTRY(transform, "transform_rows(tile, fft_table, a, b, c);")                                  \
    ENTRY(reduce, "reduce(tallies, partials, site.shot, a);")                                      \
    ENTRY(load, "ROW(a) = WORK(a);")                                                               \
    ENTRY(store, "WORK(a) = ROW(a);")                                                              \
    ENTRY(multiply, "ROW(a) = times(ROW(b), factor);")                                             \
    ENTRY(untwiddle, "ROW(a) = times(ROW(a), conjugate(factor));")                                 \
    ENTRY(multiply_rows, "ROW(a) = times(ROW(a), ROW(b));")                                        \
    ENTRY(add, "ROW(a) = ROW(a) + ROW(b);")                                                        \
    ENTRY(scale, "ROW(a) = factor.x * ROW(a);")                                                    \
    ENTRY(absorb, "ROW(a) = AT_POINT(point_absorber) * ROW(b);")                                   \
    ENTRY(weigh, "weigh(site, a, c);")                                                             \
    ENTRY(rotate, "rotate(site);")                                                                 \
    ENTRY(drift, "site.component = a; ROW(a) = times(ROW(a), propagator_from(site, head_drift));") \
    ENTRY(store_state, "site.state.at[(site.shot * FIELDS + a) * SIZE + site.index] = ROW(a);")    \
    ENTRY(update_propagators, "update_propagators(site);")                                         \
    ENTRY(stage, "take_stage(site, a, tallies);")                                                  \
    ENTRY(measure, "measure(site, tallies);")                                                      \
    ENTRY(store_ionised, "store_ionised(site, partials);")

#define ORRERY_NAME_OPCODE(name, statement) name,
enum class Opcode : std::uint8_t { ORRERY_PULSE_OPCODES(ORRERY_NAME_OPCODE) first_term };
#undef ORRERY_NAME_OPCODE

/// The launches that do one job on a device.
struct LaunchPlan {
    struct Instruction {
        Opcode opcode;
        uint a = 0, b = 0, c = 0;
    };

    /// A visit to each line along an axis. Without an axis it is one instruction that has a kernel of its own.
    struct Launch {
        const DeviceLayout::Axis* axis;
        std::vector<Instruction> instructions;

        /// That of its first term, from which those of all terms count. So the stages of a step can share kernels.
        uint abscissa = 0;
    };

    /// The kernel that does one of its visits.
    [[nodiscard]] KernelSource source_of(const Launch& launch, const DeviceLayout& layout) const;

    std::vector<Launch> launches;
    std::array<std::size_t, slot_count> reducing_groups{};
    bool skips_idle_shots = false, ionises = false;
    bool controls_steps = false;  ///< The last launch also accepts or rejects the step.
};

/// The name of a term's function, and the rows that it reads and writes.
struct TermEntry {
    const char* name;
    RowSet reads, writes;
};

#define ORRERY_TERM_ENTRY(name, reads, writes) TermEntry{#name, reads, writes},
constexpr std::array term_table{ORRERY_PULSE_TERMS(ORRERY_TERM_ENTRY)};
#undef ORRERY_TERM_ENTRY

LaunchPlan rotation_plan(const DeviceLayout& layout);
LaunchPlan drift_plan(const DeviceLayout& layout, Domain domain);

/// Leaves the field in the work array.
LaunchPlan samples_plan(const DeviceLayout& layout);

LaunchPlan stages_plan(const DeviceLayout& layout, const Equation& equation, const Nonlinearity& terms,
                       std::span<const Stage> stages);

}  // namespace orrery::pulse
