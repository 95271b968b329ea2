#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "compute/system/shared_library.hpp"

/// The little of the CUDA driver and of NVRTC that Orrery calls. Both are opened at run time and declared here, so
/// that neither building nor starting needs the toolkit.
namespace orrery::cuda {

using Status = int;  ///< 0 is success.
using Handle = void*;
using Address = std::uint64_t;

/// Fills in function pointers, remembering the first symbol that the library lacks.
struct Binder {
    const SharedLibrary& library;
    std::string missing;

    template <class Function>
    Binder& operator()(Function*& pointer, const char* symbol) {
        pointer = library.find<Function>(symbol);
        if (pointer == nullptr && missing.empty()) missing = symbol;
        return *this;
    }
};

/// Where the toolkit's libraries are sought, in order. An empty path stands for the loader's own search.
std::vector<std::filesystem::path> toolkit_folders();

struct Driver {
    /// Why it cannot be used, and the mend; empty if it can.
    std::string problem;
    int version = 0;  ///< 13000 for release 13.0.

    Status (*error_string)(Status, const char**);
    Status (*device_count)(int*);
    Status (*device_get)(int*, int);
    Status (*device_name)(char*, int, int);
    Status (*device_attribute)(int*, int, int);
    Status (*device_memory)(std::size_t*, int);
    Status (*device_uuid)(std::array<unsigned char, 16>*, int);
    Status (*retain_context)(Handle*, int);
    Status (*release_context)(int);
    Status (*set_context)(Handle);
    Status (*memory_info)(std::size_t*, std::size_t*);
    Status (*allocate)(Address*, std::size_t);
    Status (*free)(Address);
    Status (*allocate_host)(void**, std::size_t);
    Status (*free_host)(void*);
    Status (*copy_to_device)(Address, const void*, std::size_t, Handle);
    Status (*copy_to_host)(void*, Address, std::size_t, Handle);
    Status (*create_stream)(Handle*, unsigned);
    Status (*destroy_stream)(Handle);
    Status (*synchronize)(Handle);
    Status (*create_event)(Handle*, unsigned);
    Status (*destroy_event)(Handle);
    Status (*record_event)(Handle, Handle);
    Status (*milliseconds_between)(float*, Handle, Handle);
    Status (*load_module)(Handle*, const void*);
    Status (*unload_module)(Handle);
    Status (*get_function)(Handle*, Handle, const char*);
    Status (*set_function_attribute)(Handle, int, int);
    Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                     void**);

    /// Throws DeviceError unless `status` is success.
    void check(Status status, const char* doing) const;
};

const Driver& driver();

/// One release of NVRTC.
struct Compiler {
    std::string problem;
    int version = 0;                 ///< Counted as the driver's.
    std::vector<int> architectures;  ///< 90 for sm_90, ascending.

    Status (*create)(Handle*, const char*, const char*, int, const char* const*, const char* const*);
    Status (*destroy)(Handle*);
    Status (*compile)(Handle, int, const char* const*);
    Status (*log_size)(Handle, std::size_t*);
    Status (*log)(Handle, char*);
    Status (*cubin_size)(Handle, std::size_t*);
    Status (*cubin)(Handle, char*);
    Status (*ptx_size)(Handle, std::size_t*);
    Status (*ptx)(Handle, char*);

    /// A cubin; or for a card newer than this release, PTX that the driver finishes.
    [[nodiscard]] std::string binary_of(const std::string& text, int architecture) const;
};

/// The newest release found that a driver of this version can run and that knows this card.
Compiler find_compiler(int driver_version, int architecture);

}  // namespace orrery::cuda
