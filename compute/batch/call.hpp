#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/batch/program.hpp"
#include "compute/batch/schedule.hpp"

/// What all programs on a device have in common.
namespace orrery::batch {

/// The ports that they have besides the routine's own.
constexpr std::size_t terms_port = most_ports, scratch_port = most_ports + 1;

/// A thread can hold this many values in its registers, beside its addresses and the temporaries of functions.
std::size_t values_a_thread(Precision precision);

/// A multiply-add counts as two.
std::size_t operations_in(const LinearIr& ir);

/// Longer routines run as bytecode. The time that kernel compilers take grows faster than the text, above all on a
/// software device.
std::size_t most_compiled_operations(const DeviceInfo& device);

/// For `ThreadLoop`: what a thread's compiled instructions count as.
std::size_t iterations_of(const LinearIr& ir, const Task& task);

/// The definitions of `kernels/member.kernel`. With `exchanges_cells`, the threads of a workgroup see what the others
/// have written to `Cells` and `WideCells` before a `BUFFER_BARRIER`.
KernelSource member_source(const Target& target, std::size_t workgroup, bool exchanges_cells);

/// The arguments of one run of a program, in the device's memory.
struct Call {
    /// Without a clock, the first step is number 0.
    Call(const Target& target, Extent given_extent, std::span<const Port> ports, const RngCounter& rng,
         Steps given_steps, std::size_t term_columns = 0, std::size_t scratch_columns = 0,
         const Buffer* given_clock = nullptr);

    Extent extent;
    Steps steps;
    ColumnBuffer terms, scratch;
    Buffer words, clock;
};

/// The sums and maxima of routines. Their terms go to a buffer, which further launches add up for all steps at once.
class Totals {
public:
    /// The routine, changed to set those terms.
    [[nodiscard]] Routine with_terms(const Routine& routine);

    [[nodiscard]] std::size_t count() const { return slots_.size(); }

    /// Appends the source of its kernel, if it needs one.
    void add_source(const Target& target, std::vector<KernelSource>& sources) const;

    void load(const Target& target);

    [[nodiscard]] Launches prepare(const Call& call) const;

private:
    std::vector<int> slots_;
    std::vector<std::uint32_t> descriptions_;
    Stream* stream_ = nullptr;
    std::shared_ptr<const Kernel> kernel_;
    Buffer outputs_;
};

}  // namespace orrery::batch
