#pragma once

#include <string>
#include <vector>

#include "compute/cuda/entry_points.hpp"
#include "compute/system/shared_library.hpp"

/// Finding and opening the CUDA driver and NVRTC.
namespace orrery::cuda {

/// Fills in function pointers, remembering the first symbol that the library lacks.
struct Binder {
    const SharedLibrary& library;
    std::string missing;

    template <class Function>
    void operator()(Function*& pointer, const char* symbol) {
        pointer = library.find<Function>(symbol);
        if (pointer == nullptr && missing.empty()) missing = symbol;
    }
};

/// The folders searched for the toolkit's libraries, in order. An empty path stands for the loader's own search.
std::vector<std::filesystem::path> toolkit_folders();

/// Adds one that the host program knows of, such as a folder of the Python environment that it runs in.
void add_toolkit_folder(const std::filesystem::path& folder);

struct Driver {
    /// Why the driver is unusable, and how to fix that; empty if it is usable.
    std::string problem;
    int version = 0;  ///< 13000 for release 13.0.

    ORRERY_DRIVER_CALLS(ORRERY_DECLARE_CALL)

    /// As in "error 700: an illegal memory access was encountered".
    [[nodiscard]] std::string describe(Status status, std::string_view when = "") const;

    /// Throws DeviceError unless `status` is success.
    void check(Status status, const char* doing) const;
};

const Driver& driver();

/// One release of NVRTC.
struct Compiler {
    std::string problem;
    int version = 0;                 ///< Encoded as `Driver::version`.
    std::vector<int> architectures;  ///< 90 for sm_90, ascending.

    ORRERY_NVRTC_CALLS(ORRERY_DECLARE_CALL)

    /// A cubin; or for a card newer than this release, PTX that the driver finishes.
    [[nodiscard]] std::string binary_of(const std::string& text, int architecture) const;
};

/// The newest NVRTC found that works with this driver version and supports this card.
Compiler find_compiler(int driver_version, int architecture);

}  // namespace orrery::cuda
