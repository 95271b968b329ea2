#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// What Orrery calls of the CUDA driver, NVRTC, cuFFT and cuBLAS. They are opened at run time and declared here, so
/// that neither building nor starting needs the toolkit. Where the toolkit is present, the tests' build compares all of
/// this with its headers.
///
/// Each list calls `X(member, symbol, parameters…)`. Every function returns a Status.
namespace orrery::cuda {

using Status = int;  ///< 0 is success.
using Handle = void*;
using Address = std::uint64_t;

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelNode {
    Handle function;
    std::array<unsigned, 3> blocks, threads;
    unsigned shared_bytes;
    void **parameters, **extra;
    Handle kernel, context;
};

// clang-format off
// The bare names of the `_v2` calls are an older interface, with 32-bit sizes.
#define ORRERY_DRIVER_CALLS(X)                                                                        \
    X(initialise, cuInit, unsigned)                                                                   \
    X(get_version, cuDriverGetVersion, int*)                                                          \
    X(error_string, cuGetErrorString, Status, const char**)                                           \
    X(device_count, cuDeviceGetCount, int*)                                                           \
    X(device_get, cuDeviceGet, int*, int)                                                             \
    X(device_name, cuDeviceGetName, char*, int, int)                                                  \
    X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                         \
    X(device_memory, cuDeviceTotalMem_v2, std::size_t*, int)                                          \
    X(device_uuid, cuDeviceGetUuid_v2, void*, int)                                                    \
    X(retain_context, cuDevicePrimaryCtxRetain, Handle*, int)                                         \
    X(release_context, cuDevicePrimaryCtxRelease_v2, int)                                             \
    X(set_context, cuCtxSetCurrent, Handle)                                                           \
    X(synchronize_context, cuCtxSynchronize, void)                                                    \
    X(memory_info, cuMemGetInfo_v2, std::size_t*, std::size_t*)                                       \
    X(allocate, cuMemAlloc_v2, Address*, std::size_t)                                                 \
    X(free, cuMemFree_v2, Address)                                                                    \
    X(allocate_host, cuMemAllocHost_v2, void**, std::size_t)                                          \
    X(free_host, cuMemFreeHost, void*)                                                                \
    X(copy_to_device, cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Handle)                \
    X(copy_to_host, cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Handle)                        \
    X(create_stream, cuStreamCreate, Handle*, unsigned)                                               \
    X(destroy_stream, cuStreamDestroy_v2, Handle)                                                     \
    X(synchronize, cuStreamSynchronize, Handle)                                                       \
    X(create_event, cuEventCreate, Handle*, unsigned)                                                 \
    X(destroy_event, cuEventDestroy_v2, Handle)                                                       \
    X(record_event, cuEventRecord, Handle, Handle)                                                    \
    X(synchronize_event, cuEventSynchronize, Handle)                                                  \
    X(wait_for_event, cuStreamWaitEvent, Handle, Handle, unsigned)                                    \
    X(milliseconds_between, cuEventElapsedTime, float*, Handle, Handle)                               \
    X(load_module, cuModuleLoadData, Handle*, const void*)                                            \
    X(unload_module, cuModuleUnload, Handle)                                                          \
    X(get_function, cuModuleGetFunction, Handle*, Handle, const char*)                                \
    X(set_function_attribute, cuFuncSetAttribute, Handle, int, int)                                   \
    X(create_graph, cuGraphCreate, Handle*, unsigned)                                                 \
    X(add_node, cuGraphAddKernelNode_v2, Handle*, Handle, const Handle*, std::size_t,                 \
      const KernelNode*)                                                                              \
    X(destroy_graph, cuGraphDestroy, Handle)                                                          \
    X(instantiate_graph, cuGraphInstantiateWithFlags, Handle*, Handle, unsigned long long)            \
    X(destroy_instance, cuGraphExecDestroy, Handle)                                                   \
    X(launch_graph, cuGraphLaunch, Handle, Handle)                                                    \
    X(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
      unsigned, Handle, void**, void**)

#define ORRERY_NVRTC_CALLS(X)                                                                         \
    X(get_version, nvrtcVersion, int*, int*)                                                          \
    X(count_architectures, nvrtcGetNumSupportedArchs, int*)                                           \
    X(list_architectures, nvrtcGetSupportedArchs, int*)                                               \
    X(create, nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*,         \
      const char* const*)                                                                             \
    X(destroy, nvrtcDestroyProgram, Handle*)                                                          \
    X(compile, nvrtcCompileProgram, Handle, int, const char* const*)                                  \
    X(log_size, nvrtcGetProgramLogSize, Handle, std::size_t*)                                         \
    X(log, nvrtcGetProgramLog, Handle, char*)                                                         \
    X(cubin_size, nvrtcGetCUBINSize, Handle, std::size_t*)                                            \
    X(cubin, nvrtcGetCUBIN, Handle, char*)                                                            \
    X(ptx_size, nvrtcGetPTXSize, Handle, std::size_t*)                                                \
    X(ptx, nvrtcGetPTX, Handle, char*)

#define ORRERY_CUFFT_CALLS(X)                                                                         \
    X(plan, cufftPlanMany, int*, int, int*, int*, int, int, int*, int, int, int, int)                 \
    X(set_stream, cufftSetStream, int, Handle)                                                        \
    X(run_single, cufftExecC2C, int, Address, Address, int)                                           \
    X(run_double, cufftExecZ2Z, int, Address, Address, int)                                           \
    X(destroy, cufftDestroy, int)

#define ORRERY_PRODUCT_PARAMETERS(Real)                                                               \
    Handle, int, int, int, int, int, const Real*, Address, int, long long, Address, int, long long,   \
    const Real*, Address, int, long long, int

#define ORRERY_CUBLAS_CALLS(X)                                                                        \
    X(create, cublasCreate_v2, Handle*)                                                               \
    X(set_stream, cublasSetStream_v2, Handle, Handle)                                                 \
    X(multiply_single, cublasSgemmStridedBatched, ORRERY_PRODUCT_PARAMETERS(float))                   \
    X(multiply_double, cublasDgemmStridedBatched, ORRERY_PRODUCT_PARAMETERS(double))                  \
    X(destroy, cublasDestroy_v2, Handle)

// Calls `X(name, the toolkit's name, value)`.
#define ORRERY_CUDA_CONSTANTS(X)                                                                      \
    X(error_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                               \
    X(error_stub_library, CUDA_ERROR_STUB_LIBRARY, 34)                                                \
    X(error_no_device, CUDA_ERROR_NO_DEVICE, 100)                                                     \
    X(error_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                  \
    X(attribute_block_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                          \
    X(attribute_kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                        \
    X(attribute_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                        \
    X(attribute_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                       \
    X(attribute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                              \
    X(attribute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                              \
    X(attribute_float64_slowdown, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87)      \
    X(attribute_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)              \
    X(function_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                      \
    X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1)                                                 \
    X(event_blocking, CU_EVENT_BLOCKING_SYNC, 1)                                                      \
    X(event_without_timing, CU_EVENT_DISABLE_TIMING, 2)                                               \
    X(fft_single, CUFFT_C2C, 0x29)                                                                    \
    X(fft_double, CUFFT_Z2Z, 0x69)                                                                    \
    X(fft_forward, CUFFT_FORWARD, -1)                                                                 \
    X(fft_inverse, CUFFT_INVERSE, 1)                                                                  \
    X(fft_out_of_memory, CUFFT_ALLOC_FAILED, 2)                                                       \
    X(blas_as_it_is, CUBLAS_OP_N, 0)                                                                  \
    X(blas_transposed, CUBLAS_OP_T, 1)                                                                \
    X(blas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED, 3)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): the name is being declared.
#define ORRERY_DEFINE_CONSTANT(name, original, value) constexpr int name = value;
ORRERY_CUDA_CONSTANTS(ORRERY_DEFINE_CONSTANT)

/// The members of a struct.
#define ORRERY_DECLARE_CALL(member, symbol, ...) Status (*member)(__VA_ARGS__) = nullptr;

/// Fills them in, given the struct `calls` and the Binder `bind`.
#define ORRERY_BIND_CALL(member, symbol, ...) bind(calls.member, #symbol);

}  // namespace orrery::cuda
