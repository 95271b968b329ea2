#pragma once

#include "compute/device/call_queue.hpp"
#include "compute/device/kernel_text.hpp"

namespace orrery {

/// Pointwise mathematics with its tables on each device of a team.
struct DeviceProgram : Program {
    /// An update of variables has no tables, and its constants are of the type `wide`.
    DeviceProgram(Hoisted hoisted, std::span<CallQueue* const> queues, bool is_update);

    /// Statements that expect `call`, `trajectory` and `point`. `read(field, component)` gives a Complex.
    [[nodiscard]] Statements print(const std::function<std::string(std::size_t, std::size_t)>& read) const;

    LinearIr ir;
    std::vector<Buffer> tables;  ///< For each member. The run-time constants come after the tables.
    std::size_t first_constant = 0;
    std::vector<std::string> table_indices;  ///< An expression of `point` for each.

    /// The kernels that run this alone, by the file of their frame and their stream.
    std::map<std::pair<std::string, const Stream*>, std::shared_ptr<LazyKernel>> kernels;
    std::uint64_t serial;
};

inline DeviceProgram& device_program(const Pointwise& f) {
    return static_cast<DeviceProgram&>(*f);
}

/// The start of every kernel on a grid: its sizes, random numbers and `Call`.
KernelSource grid_source(const GridLayout& layout, std::size_t workgroup, bool with_noise);

bool uses_noise(const Program& program);

/// The definition of a macro for several lines of text.
std::string as_macro(std::string_view name, const std::string& text);

}  // namespace orrery
