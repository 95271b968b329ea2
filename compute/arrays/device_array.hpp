#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/base/precision.hpp"

namespace orrery {

class Buffer;
class Stream;

/// A contiguous array on a CUDA device, in memory that it does not own. Another library may have made it.
struct DeviceArray {
    int device = 0;
    std::uint64_t address = 0;
    Precision precision = Precision::float64;
    bool is_complex = false;
    std::vector<std::size_t> shape;

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] std::size_t bytes() const { return size() * real_bytes(precision) * (is_complex ? 2 : 1); }

    /// For the streams of its device.
    [[nodiscard]] Buffer buffer() const;
};

/// Whether the stream's buffers can be described as a `DeviceArray`.
bool has_device_arrays(const Stream* stream);

/// Copies between arrays of one size on the stream's device. It converts the precision, and real numbers to complex.
void copy_on_device(Stream& stream, const DeviceArray& from, const DeviceArray& to);

/// Waits for all work on the array's device first, since another library may still be writing it.
void download(const DeviceArray& from, std::span<std::byte> to);

}  // namespace orrery
