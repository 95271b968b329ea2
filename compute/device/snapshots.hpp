#pragma once

#include "compute/device/stream.hpp"

namespace orrery {

/// Downloads ranges of buffers that the stream's next work will overwrite. Each is first copied on the device, which is
/// far quicker than the bus, so that work need not wait for the transfer.
class Snapshots {
public:
    explicit Snapshots(Stream& stream);

    /// `offset` and `bytes` are multiples of 4.
    std::shared_ptr<const Readback> start(const Buffer& from, std::size_t offset, std::size_t bytes);

private:
    Stream& stream_;
    std::shared_ptr<const Kernel> copy_;
};

}  // namespace orrery
