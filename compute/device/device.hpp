#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compute/device/kernel.hpp"

namespace orrery {

class Stream;

/// A row of `orrery devices`.
struct DeviceInfo {
    std::string backend;  ///< "cpu", "cuda" or "vulkan".
    int index = 0;
    std::string name;
    bool usable = false;
    std::string reason;     ///< Why it is not usable, and how to mend that.
    bool present = true;    ///< False in the one row of a backend that has no device.
    bool software = false;  ///< A CPU that poses as a GPU.
    bool integrated = false;
    bool float64 = false;
    std::size_t memory_bytes = 0;
    std::string driver;

    /// As in "cuda #0 NVIDIA H100".
    [[nodiscard]] std::string label() const { return backend + " #" + std::to_string(index) + " " + name; }
};

struct DeviceLimits {
    std::size_t shared_bytes;
    std::size_t workgroup;
    std::size_t buffer_bytes;

    /// Turns that all loops of one thread may make in one launch. Lavapipe silently stops at 65535.
    std::size_t loop_turns;
    bool long_atomics = true;
};

/// An open GPU. It knows buffers, kernels and streams, and may be used from several threads.
/// Every call here and on its streams throws DeviceError if the driver fails.
class Device {
public:
    Device(DeviceInfo info, DeviceLimits limits) : info_(std::move(info)), limits_(limits) {}
    virtual ~Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    [[nodiscard]] const DeviceInfo& info() const { return info_; }
    [[nodiscard]] const DeviceLimits& limits() const { return limits_; }

    /// Compiled once: it is then kept here, and on disk for later processes.
    std::shared_ptr<const Kernel> kernel(const KernelSource& source);

    virtual std::unique_ptr<Stream> make_stream() = 0;
    [[nodiscard]] virtual std::size_t free_memory() = 0;

protected:
    /// The whole text for this backend's compiler.
    [[nodiscard]] virtual std::string translate(const KernelSource& source, const Signature& signature) const = 0;

    /// All that the binary depends on besides that text.
    [[nodiscard]] virtual std::string compiler_identity() const = 0;

    virtual std::string compile(const std::string& text) = 0;
    virtual std::shared_ptr<Kernel> load(const std::string& binary, const KernelSource& source) = 0;

    /// For a derived destructor, before it closes the device.
    void forget_kernels() { kernels_.clear(); }

private:
    DeviceInfo info_;
    DeviceLimits limits_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<const Kernel>> kernels_;
};

}  // namespace orrery
