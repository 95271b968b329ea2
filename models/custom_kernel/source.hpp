#pragma once

#include "compute/device/device.hpp"
#include "models/custom_kernel/setup.hpp"

/// Compiles a user's CUDA or GLSL source. Errors are thrown as InputError, with the line at fault.
namespace orrery::custom_kernel {

/// Throws if the source would include a file.
void refuse_includes(const Setting& source);

/// The compiled source for one device, with the arrays and parameters that it uses.
struct CompiledSource {
    struct Binding {
        std::size_t array;
        bool is_next;
    };

    CompiledSource(const Setup& setup, Device& device, const Target& target);

    /// The kernel's arguments are `buffer0`, `buffer1` … for these bindings, then `parameters` and `step_number`.
    std::vector<Binding> bindings;
    std::vector<double> parameters;
    std::size_t groups = 0;
    std::shared_ptr<const Kernel> kernel;
};

}  // namespace orrery::custom_kernel
