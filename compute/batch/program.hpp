#pragma once

#include <functional>
#include <vector>

#include "compute/base/polymorphic.hpp"
#include "compute/batch/column_buffer.hpp"

namespace orrery::batch {

/// Runs of one routine that follow each other. Step k has each port's columns moved by k `columns_per_step`, and the
/// `RngCounter`'s step increased by k.
struct Steps {
    std::size_t count = 1;
    bool backwards = false;

    [[nodiscard]] std::size_t at(std::size_t turn) const { return backwards ? count - 1 - turn : turn; }
};

/// Launches kernels, and uses the stream in no other way, so that `Stream::record` accepts it. It owns the memory that
/// they need besides their ports.
using Launches = std::function<void()>;

/// A routine, compiled for a target. On the CPU any number of threads may run it at once.
class Program : public Polymorphic {
public:
    /// Up to this many members of a group are work for one thread of the CPU.
    static constexpr std::size_t members_a_thread = 8192;

    /// Ports that it does not use may be empty. Where a buffer has one item, every group reads that one. A device loops
    /// over the steps within its kernel, and finds the totals afterwards, so no step may read those of another.
    virtual void run_steps(Steps steps, Extent extent, std::span<const Port> ports, const RngCounter& rng) const = 0;

    void run(Extent extent, std::span<const Port> ports, const RngCounter& rng) const {
        run_steps({}, extent, ports, rng);
    }
    void run(Extent extent, std::initializer_list<Port> ports, const RngCounter& rng = {}) const {
        run(extent, std::span(ports.begin(), ports.size()), rng);
    }

    /// Only on a device: the launches of one step, whose number they read from the `uint` in `clock`.
    [[nodiscard]] virtual Launches prepare(const Buffer& clock, Extent extent, std::span<const Port> ports,
                                           const RngCounter& rng) const;

    /// Operations for one member, roughly.
    std::size_t work = 0;

    /// Of a device's memory, while it runs: in all, and for each step.
    std::size_t scratch_columns = 0, term_columns = 0;
};

using Compiled = std::shared_ptr<const Program>;

/// A routine, and how it will be used.
struct Job {
    Routine routine;

    /// Of a typical run, over all groups. A device spreads few of them in smaller workgroups.
    std::size_t members = SIZE_MAX;

    /// It takes so little of the time that a device need not compile it, if it is long.
    bool is_rare = false;
};

/// Compiles in parallel. A device compiles the `other_kernels` meanwhile, so that it has them when asked.
std::vector<Compiled> compile(std::span<const Job> jobs, const Target& target,
                              std::vector<KernelSource> other_kernels = {});

Compiled compile(const Routine& routine, const Target& target);

Compiled compile_for_cpu(const Routine& routine, const Target& target);
std::vector<Compiled> compile_for_device(std::span<const Job> jobs, const Target& target,
                                         std::vector<KernelSource> other_kernels);

}  // namespace orrery::batch
