#pragma once

#include <tuple>

#include "compute/cuda/libraries.hpp"
#include "compute/device/stream.hpp"

/// cuFFT and cuBLAS, opened at run time if they are there.
namespace orrery::cuda {

/// "cuFFT" or "cuBLAS". False if `ORRERY_CUDA_VENDOR` is 0, and nothing is then opened.
bool has_vendor_library(std::string_view name);

/// The libraries' plans and handles for one stream. Its context must be current in every call and on destruction.
class VendorCalls {
public:
    explicit VendorCalls(Handle stream) : stream_(stream) {}
    ~VendorCalls();
    VendorCalls(const VendorCalls&) = delete;
    VendorCalls& operator=(const VendorCalls&) = delete;

    void transform(Address values, const Lines& lines, bool inverse);
    void multiply(Address to, Address from, Address matrix, const Blocks& blocks);

private:
    int plan_for(const Lines& lines);
    void forget_plans();

    Handle stream_, blas_ = nullptr;
    std::map<std::tuple<std::size_t, std::size_t, std::size_t, Precision>, int> plans_;
};

}  // namespace orrery::cuda
