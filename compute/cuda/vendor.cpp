#include "compute/cuda/vendor.hpp"

#include <fmt/format.h>

#include <utility>

#include "compute/base/error.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cuda {
namespace {

struct Fft {
    static constexpr int out_of_memory = fft_out_of_memory;

    ORRERY_CUFFT_CALLS(ORRERY_DECLARE_CALL)
    bool is_open = false;
};

struct Blas {
    static constexpr int out_of_memory = blas_out_of_memory;

    ORRERY_CUBLAS_CALLS(ORRERY_DECLARE_CALL)
    bool is_open = false;
};

/// Opens the newest release that the driver supports. The library's version is the CUDA release minus `lag`.
SharedLibrary open_library(const char* name, int lag) {
    for (const auto& folder : toolkit_folders()) {
        for (int release = driver().version / 1000; release >= 12; --release) {
            if (SharedLibrary library(folder / fmt::format("{}.so.{}", name, release - lag)); library) return library;
        }
    }
    return {};
}

const Fft& fft() {
    static const Fft opened = [] {
        const SharedLibrary library = open_library("libcufft", 1);
        Fft calls;
        Binder bind{library};
        ORRERY_CUFFT_CALLS(ORRERY_BIND_CALL)
        calls.is_open = bind.missing.empty();
        return calls;
    }();
    return opened;
}

const Blas& blas() {
    static const Blas opened = [] {
        const SharedLibrary library = open_library("libcublas", 0);
        Blas calls;
        Binder bind{library};
        ORRERY_CUBLAS_CALLS(ORRERY_BIND_CALL)
        calls.is_open = bind.missing.empty();
        return calls;
    }();
    return opened;
}

template <class Library>
void check(Status status) {
    if (status == 0) return;
    const std::string message = fmt::format("{} error {}", std::is_same_v<Library, Fft> ? "cuFFT" : "cuBLAS", status);
    if (status == Library::out_of_memory) throw DeviceMemoryError(message);
    throw DeviceError(message);
}

int as_int(std::size_t count) {
    if (!std::in_range<int>(count)) throw DeviceError("the problem is too large for the vendor's library");
    return static_cast<int>(count);
}

}  // namespace

bool has_vendor_library(std::string_view name) {
    if (environment("ORRERY_CUDA_VENDOR") == "0") return false;
    return (name == "cuFFT" && fft().is_open) || (name == "cuBLAS" && blas().is_open);
}

VendorCalls::~VendorCalls() {
    forget_plans();
    if (blas_ != nullptr) blas().destroy(blas_);
}

void VendorCalls::forget_plans() {
    for (const auto& [shape, plan] : std::exchange(plans_, {})) fft().destroy(plan);
}

// A cuFFT plan has a single distance between lines. So one plan covers all blocks along x, but otherwise one block.
int VendorCalls::plan_for(const Lines& lines) {
    constexpr std::size_t max_plans = 16;
    const bool along_x = lines.stride == 1;
    const std::size_t batch = along_x ? lines.blocks : lines.stride;
    const std::tuple shape{lines.length, lines.stride, batch, lines.precision};
    if (const auto found = plans_.find(shape); found != plans_.end()) return found->second;
    if (plans_.size() == max_plans) {
        driver().check(driver().synchronize(stream_), "running kernels");
        forget_plans();
    }
    int plan = 0, length = as_int(lines.length);
    const int stride = as_int(lines.stride), distance = along_x ? length : 1;
    check<Fft>(fft().plan(&plan, 1, &length, &length, stride, distance, &length, stride, distance,
                          lines.precision == Precision::float32 ? fft_single : fft_double, as_int(batch)));
    plans_[shape] = plan;
    check<Fft>(fft().set_stream(plan, stream_));
    return plan;
}

void VendorCalls::transform(Address values, const Lines& lines, bool inverse) {
    const int plan = plan_for(lines);
    const auto run = lines.precision == Precision::float32 ? fft().run_single : fft().run_double;
    for (std::size_t block = 0; block < (lines.stride == 1 ? 1 : lines.blocks); ++block) {
        const Address start = values + block * lines.length * lines.stride * 2 * real_bytes(lines.precision);
        check<Fft>(run(plan, start, start, inverse ? fft_inverse : fft_forward));
    }
}

// cuBLAS is column-major, so it sees each block as width × size, and the matrix transposed.
void VendorCalls::multiply(Address to, Address from, Address matrix, const Blocks& blocks) {
    if (blas_ == nullptr) check<Blas>(blas().create(&blas_));
    check<Blas>(blas().set_stream(blas_, stream_));
    const int size = as_int(blocks.size), width = as_int(blocks.width);
    const long long distance = static_cast<long long>(size) * width;
    const auto run = [&](auto product, auto one, auto zero) {
        check<Blas>(product(blas_, blas_as_it_is, blas_transposed, width, size, size, &one, from, width, distance,
                            matrix, size, 0, &zero, to, width, distance, as_int(blocks.blocks)));
    };
    blocks.precision == Precision::float32 ? run(blas().multiply_single, 1.0F, 0.0F)
                                           : run(blas().multiply_double, 1.0, 0.0);
}

}  // namespace orrery::cuda
