#pragma once

#include <atomic>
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
    std::string uuid;  ///< In hexadecimal; empty if the driver has none.

    /// The same for a card that both backends see.
    [[nodiscard]] std::string card() const { return uuid.empty() ? label() : uuid; }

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

/// Of all of a device's streams, since it was opened.
struct DeviceTotals {
    std::atomic<std::size_t> bytes_used, bytes_held;  ///< What is held and not used lies in pools.
    std::atomic<std::size_t> kernels_compiled, kernels_from_disk;
    std::atomic<std::size_t> pools_emptied;
};

/// An open GPU. It knows buffers, kernels and streams, and may be used from several threads.
/// Every call here and on its streams throws DeviceError if the driver fails.
class Device {
public:
    Device(DeviceInfo info, DeviceLimits limits);
    virtual ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    [[nodiscard]] const DeviceInfo& info() const { return info_; }
    [[nodiscard]] const DeviceLimits& limits() const { return limits_; }

    /// Compiled once: it is then kept here, and on disk for later processes.
    std::shared_ptr<const Kernel> kernel(const KernelSource& source);

    virtual std::unique_ptr<Stream> make_stream() = 0;

    /// A stream that comes back with its last copy, and keeps in its pool what this loan used, for the next.
    std::shared_ptr<Stream> lend_stream();

    /// Those of idle streams now, and the others when their streams next wait.
    void empty_pools();

    /// With what lies in pools.
    [[nodiscard]] std::size_t free_memory();

    /// Whether its streams can use that library of the vendor's: "cuFFT" or "cuBLAS".
    [[nodiscard]] virtual bool has_library(std::string_view /*name*/) const { return false; }

    DeviceTotals totals;

protected:
    [[nodiscard]] virtual std::size_t unallocated_memory() = 0;

    /// The whole text for this backend's compiler.
    [[nodiscard]] virtual std::string translate(const KernelSource& source, const Signature& signature) const = 0;

    /// All that the binary depends on besides that text.
    [[nodiscard]] virtual std::string compiler_identity() const = 0;

    virtual std::string compile(const std::string& text) = 0;
    virtual std::shared_ptr<Kernel> load(const std::string& binary, const KernelSource& source) = 0;

    /// For a derived destructor, before it closes the device.
    void close();

private:
    void take_back(std::unique_ptr<Stream> stream) noexcept;

    DeviceInfo info_;
    DeviceLimits limits_;
    std::mutex mutex_, idle_mutex_;
    std::map<std::string, std::shared_ptr<const Kernel>> kernels_;
    std::vector<std::unique_ptr<Stream>> idle_;
};

}  // namespace orrery
