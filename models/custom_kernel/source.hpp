#pragma once

#include "compute/device/device.hpp"
#include "models/custom_kernel/setup.hpp"

/// A user's CUDA or GLSL. All throw InputError, at the line of the fault.
namespace orrery::custom_kernel {

/// Throws if the source would read a file.
void refuse_includes(const Setting& source);

/// The source that the setup has for a device, with what it names of the setup.
struct CompiledSource {
    struct Binding {
        std::size_t array;
        bool is_next;
    };

    CompiledSource(const Setup& setup, Device& device, const Target& target);

    /// The kernel's arguments are `buffer0`, `buffer1` … for these, `parameters` and `step_number`.
    std::vector<Binding> bindings;
    std::vector<double> parameters;
    std::size_t groups = 0;
    std::shared_ptr<const Kernel> kernel;
};

}  // namespace orrery::custom_kernel
