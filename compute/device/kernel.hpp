#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compute/base/polymorphic.hpp"
#include "compute/base/precision.hpp"

namespace orrery {

/// A kernel that a user wrote, in the language of one backend, with the names that it may use.
/// docs/custom-kernel.md has the convention.
struct UserSource {
    /// With the parameter buffer and the step number, this many fill a `Signature`.
    static constexpr std::size_t max_arrays = 14;

    std::string text;
    std::vector<std::string> arrays, parameters;
    std::vector<std::pair<std::string, std::size_t>> constants;
};

/// A kernel in the dialect that compiles as CUDA C++ and as GLSL; docs/architecture.md describes it.
struct KernelSource {
    std::string text;
    std::string name = "kernel";  ///< For profilers. `include` takes it from the file that has the `KERNEL`.
    Precision precision = Precision::float64;
    std::size_t workgroup = 128;
    std::size_t resident_groups =
        1;  ///< CUDA's minimum number of workgroups per multiprocessor, which limits registers.
    std::size_t shared_complexes = 0;  ///< The length of `shared_memory`.

    bool long_atomics = false;  ///< It uses `Long` and `Longs`, which not every device has.

    std::size_t lanes = 0;         ///< Set by `include_lanes`.
    bool allows_subgroups = true;  ///< If false, lanes exchange values through shared memory on every device.

    /// If `user.text` is not empty it is compiled instead, and `text` gives only the signature: the arrays, a buffer of
    /// the parameters, and the step number.
    UserSource user;

    KernelSource& define(std::string_view macro, std::size_t value);

    /// Appends an embedded file.
    KernelSource& include(std::string_view path);

    /// Appends the operations of `lanes.kernel` for groups of `count` neighbouring threads. It is a power of two, up to
    /// 32, that divides the workgroup. They may take 8 bytes of shared memory for each thread.
    KernelSource& include_lanes(std::size_t count);

    /// Whether its lanes can use a device's subgroups of that size, which is 0 if it has none.
    [[nodiscard]] bool uses_subgroups(std::size_t size) const {
        return allows_subgroups && lanes > 0 && lanes <= size && workgroup % size == 0;
    }

    [[nodiscard]] std::size_t shared_bytes() const { return shared_complexes * 2 * real_bytes(precision); }
};

/// The parameters in a text's `KERNEL(...)`. They are passed as one block: buffers as addresses, then `uint`s.
struct Signature {
    struct Parameter {
        std::string type, name;
        std::size_t offset;

        [[nodiscard]] bool is_buffer() const { return type != "uint"; }
    };

    /// The smallest push-constant size that Vulkan guarantees.
    static constexpr std::size_t most_bytes = 128;

    Signature() = default;
    explicit Signature(std::string_view text);

    /// The block's members.
    [[nodiscard]] std::string members() const;

    /// Those members as the arguments of a call.
    [[nodiscard]] std::string arguments(std::string_view block) const;

    std::vector<Parameter> parameters;
};

/// `text` with the suffix `_r` of its real literals replaced by the backend's own.
std::string with_literal_suffix(std::string_view text, std::string_view suffix);

/// The macros that a backend's prelude expects before it.
std::string dialect_definitions(const KernelSource& source, bool device_has_float64, std::size_t subgroup);

struct Kernel : Polymorphic {
    KernelSource source;
    Signature signature;
    bool binds_buffers = false;  ///< It accesses buffers through descriptors instead of addresses.
};

}  // namespace orrery
