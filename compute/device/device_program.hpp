#pragma once

#include "compute/device/kernel_text.hpp"
#include "compute/device/stream.hpp"
#include "compute/grid/backend.hpp"
#include "compute/team.hpp"

namespace orrery {

/// Pointwise mathematics with its tables on each device of a team.
struct DeviceProgram : Program {
    DeviceProgram(Hoisted hoisted, const GridLayout& layout, const Team& team);

    /// Statements that expect `call`, `trajectory` and `point`. `read(field, component)` gives a Complex.
    [[nodiscard]] Statements print(const std::function<std::string(std::size_t, std::size_t)>& read) const;

    LinearIr ir;
    std::vector<Buffer> tables;  ///< For each member. The run-time constants come after the tables.
    std::size_t first_constant = 0;
    std::vector<std::string> table_indices;  ///< An expression of `point` for each.

    /// The kernels that run this alone, by the file of their frame and their stream.
    std::map<std::pair<std::string, const Stream*>, std::shared_ptr<const Kernel>> kernels;
    std::uint64_t serial;
};

inline DeviceProgram& device_program(const Pointwise& f) {
    return static_cast<DeviceProgram&>(*f);
}

/// The start of every kernel on a grid: its sizes, random numbers and `Call`.
KernelSource grid_source(const GridLayout& layout, std::size_t workgroup, bool with_noise);

bool uses_noise(const Program& program);

}  // namespace orrery
