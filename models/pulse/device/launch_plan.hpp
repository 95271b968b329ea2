#pragma once

#include "models/pulse/device/layout.hpp"
#include "models/pulse/engine/erk43.hpp"
#include "models/pulse/terms/nonlinearity.hpp"

namespace orrery::pulse {

/// Each instruction, and what it does in `visit.kernel` with its arguments a, b and c. The first two have kernels of
/// their own, and the next two take a whole tile. The rest are pointwise, and are followed by the `Term`s.
#define ORRERY_PULSE_OPCODES(ENTRY)                                                                \
    ENTRY(hankel, "")                                                                              \
    ENTRY(scan, "")                                                                                \
    ENTRY(transform, "transform_rows(tile, fft_table, a, b, c);")                                  \
    ENTRY(reduce, "reduce(tallies, partials, a);")                                                 \
    ENTRY(load, "ROW(a) = WORK(a);")                                                               \
    ENTRY(store, "WORK(a) = ROW(a);")                                                              \
    ENTRY(multiply, "ROW(a) = times(ROW(b), FACTOR(c));")                                          \
    ENTRY(untwiddle, "ROW(a) = times(ROW(a), conjugate(FACTOR(0u)));")                             \
    ENTRY(multiply_rows, "ROW(a) = times(ROW(a), ROW(b));")                                        \
    ENTRY(add, "ROW(a) = ROW(a) + ROW(b);")                                                        \
    ENTRY(scale, "ROW(a) = tables.at[c + a * TIMES + TIME] * ROW(a);")                             \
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

        /// The kernel that does this visit.
        [[nodiscard]] KernelSource source(const DeviceLayout& layout) const;
    };

    std::vector<Launch> launches;
    std::array<std::size_t, slot_count> reducing_groups{};
};

LaunchPlan rotation_plan(const DeviceLayout& layout);
LaunchPlan drift_plan(const DeviceLayout& layout, Domain domain);

/// Leaves the field in the work array.
LaunchPlan samples_plan(const DeviceLayout& layout);

LaunchPlan stages_plan(const DeviceLayout& layout, const Equation& equation, const Nonlinearity& terms,
                       std::span<const Stage> stages);

}  // namespace orrery::pulse
