#pragma once

#include "compute/base/polymorphic.hpp"
#include "compute/batch/column_buffer.hpp"

namespace orrery::batch {

/// A routine, compiled for a target. On the CPU any number of threads may run it at once.
class Program : public Polymorphic {
public:
    /// Up to this many members of a group are work for one thread of the CPU.
    static constexpr std::size_t members_a_thread = 8192;

    /// Ports that it does not use may be empty. Where a buffer has one item, every group reads that one.
    virtual void run(Extent extent, std::span<const Port> ports, const RngCounter& rng) const = 0;

    void run(Extent extent, std::initializer_list<Port> ports, const RngCounter& rng = {}) const {
        run(extent, std::span(ports.begin(), ports.size()), rng);
    }

    /// Operations for one member, roughly.
    std::size_t work = 0;

    /// Of a device's memory, while it runs.
    std::size_t scratch_columns = 0;
};

using Compiled = std::shared_ptr<const Program>;

Compiled compile_for_cpu(const Routine& routine, const Target& target);
Compiled compile_for_device(const Routine& routine, const Target& target);

inline Compiled compile(const Routine& routine, const Target& target) {
    return target.is_gpu() ? compile_for_device(routine, target) : compile_for_cpu(routine, target);
}

}  // namespace orrery::batch
