#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compute/batch/call.hpp"

namespace orrery::batch {

/// Routines that take turns within one kernel of a device, with a workgroup for each group. Each becomes a function
/// `NAME(call, group_call, constants, step)` that the whole workgroup calls, and after which all of its threads see the
/// results. The caller writes the kernel, with those three buffers and the range `first`, `end` of its loop over steps.
class GroupProgram {
public:
    /// A routine for the members of each group, or for the groups as if they were the members of one. The totals of the
    /// latter are found after all steps, and each step must give a term for each.
    struct Part {
        std::string name;
        Routine routine;
        bool is_for_members = false;
    };

    /// The caller's text, which follows the functions, and the iterations that it adds to a thread's step.
    struct Driver {
        KernelSource source;
        std::size_t iterations = 0;
    };

    /// The driver's source gives the name and the workgroup, which is a multiple of 32.
    GroupProgram(std::span<const Part> parts, const Driver& driver, std::size_t members, const Target& target);

    /// False if a routine is too large for a thread, or the whole too long for a kernel or for a launch.
    [[nodiscard]] bool is_feasible() const { return is_feasible_; }

    /// Its kernels, for compiling them in parallel with others before it is loaded.
    [[nodiscard]] std::vector<KernelSource> sources() const;

    void load();

    /// `arguments` are the driver's own.
    void run(std::size_t steps, std::size_t groups, std::span<const Port> ports, const RngCounter& rng,
             std::vector<KernelArgument> arguments) const;

    /// Of a device's memory, for each group and step.
    [[nodiscard]] std::size_t term_columns() const { return totals_.count(); }

private:
    [[nodiscard]] std::string function_for(const Part& part);

    Target target_;
    std::size_t members_, workgroup_, iterations_;
    std::size_t operations_ = 0, most_totals_ = 1;
    bool is_feasible_ = true;
    Totals totals_;
    KernelSource source_;
    std::vector<double> constant_values_{0};  ///< A buffer cannot be empty.
    std::shared_ptr<const Kernel> kernel_;
    Buffer constants_;
};

}  // namespace orrery::batch
