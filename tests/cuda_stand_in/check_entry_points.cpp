// Compares what compute/cuda/entry_points.hpp declares with the CUDA Toolkit's headers. Compiling it is the test.

#include "compute/cuda/entry_points.hpp"

#if __has_include(<cublas_v2.h>)

#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>

namespace orrery::cuda {
namespace {

/// Whether a value of the one type is passed as one of the other is. Integers, enums and pointers travel alike.
template <class Ours, class Theirs>
constexpr bool is_passed_alike() {
    if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<std::remove_pointer_t<Ours>>) {
        using Pointee = std::remove_pointer_t<Theirs>;
        return std::is_pointer_v<Theirs> &&
               is_passed_alike<std::remove_cv_t<std::remove_pointer_t<Ours>>, std::remove_cv_t<Pointee>>();
    } else {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): that of a pointer is meant.
        return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
    }
}

template <class Ours, class Theirs>
constexpr bool is_called_alike = false;

template <class Result, class... Ours, class... Theirs>
    requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool is_called_alike<Status(Ours...), Result(Theirs...)> =
    is_passed_alike<Status, Result>() && (is_passed_alike<Ours, Theirs>() && ...);

static_assert(!is_called_alike<Status(unsigned*, int), decltype(cuDeviceTotalMem_v2)>);
static_assert(!is_called_alike<Status(std::size_t*), decltype(cuDeviceTotalMem_v2)>);

/// The headers map a bare name to its newest version. Drivers before CUDA 12.8 lack the one that is excepted.
constexpr bool is_current(std::string_view ours, std::string_view theirs) {
    return ours == theirs || ours == "cuEventElapsedTime";
}

static_assert(offsetof(KernelNode, threads) == offsetof(CUDA_KERNEL_NODE_PARAMS_v2, blockDimX) &&
              offsetof(KernelNode, shared_bytes) == offsetof(CUDA_KERNEL_NODE_PARAMS_v2, sharedMemBytes) &&
              offsetof(KernelNode, parameters) == offsetof(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams));

#define SPELLING(symbol) #symbol
#define CHECK_CALL(member, symbol, ...)                                             \
    static_assert(is_called_alike<Status(__VA_ARGS__), decltype(symbol)>, #symbol); \
    static_assert(is_current(#symbol, SPELLING(symbol)), #symbol);
#define CHECK_CONSTANT(name, original, value) static_assert((name) == (original), #original);

ORRERY_DRIVER_CALLS(CHECK_CALL)
ORRERY_NVRTC_CALLS(CHECK_CALL)
ORRERY_CUFFT_CALLS(CHECK_CALL)
ORRERY_CUBLAS_CALLS(CHECK_CALL)
ORRERY_CUDA_CONSTANTS(CHECK_CONSTANT)

}  // namespace
}  // namespace orrery::cuda

#endif
