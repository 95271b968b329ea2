#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compute/device/kernel.hpp"

namespace orrery {

class Stream;

constexpr unsigned nvidia_vendor = 0x10DE, amd_vendor = 0x1002;

/// A row of `orrery devices`.
struct DeviceInfo {
    std::string backend;  ///< "cpu", "cuda" or "vulkan".
    int index = 0;
    std::string name;
    bool usable = false;
    std::string reason;     ///< Why it is not usable, and how to hint that.
    bool present = true;    ///< False in the one row of a backend that has no device.
    bool software = false;  ///< A CPU that poses as a GPU.
    bool integrated = false;
    bool float64 = false;
    std::size_t memory_bytes = 0;
    std::string driver;
    std::string uuid;         ///< In hexadecimal; empty if the driver has none.
    unsigned vendor = 0;      ///< Its PCI vendor number.
    std::string pci_address;  ///< As in "0000:03:00.0"; empty if the driver does not tell.

    double float64_flops = 0;  ///< Its peak, by the driver's figures; 0 if there are none.
    int float64_slowdown = 0;  ///< How many times as fast float32 is; 0 if that is unknown.

    /// The same for a card that both backends see.
    [[nodiscard]] std::string card() const { return uuid.empty() ? label() : uuid; }

    /// As in "cuda #0 NVIDIA H100".
    [[nodiscard]] std::string label() const { return backend + " #" + std::to_string(index) + " " + name; }
};

struct DeviceLimits {
    std::size_t shared_bytes;
    std::size_t workgroup;
    std::size_t buffer_bytes;

    std::size_t multiprocessors;  ///< Vulkan does not tell, so there it is a guess.

    /// Iterations that all loops of one thread should make in one launch, or it may meet a desktop's watchdog.
    std::size_t loop_iterations;
    bool truncates_loops = false;  ///< Beyond that the results are wrong: lavapipe silently stops at 65535.
    bool long_atomics = true;

    /// How many items a thread takes in one launch, if each costs so many iterations. At least one.
    [[nodiscard]] std::size_t items_a_launch(std::size_t iterations_an_item) const {
        return std::max<std::size_t>(loop_iterations / iterations_an_item, 1);
    }
};

struct KernelTime {
    std::size_t launches = 0;
    double seconds = 0;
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

    /// The same, compiled in parallel.
    std::vector<std::shared_ptr<const Kernel>> kernels(std::span<const KernelSource> sources);

    [[nodiscard]] std::vector<std::shared_ptr<const Kernel>> loaded_kernels();

    /// With `ORRERY_TIME_KERNELS=1` its streams time each launch. Taking the totals, by name, sets them back.
    void add_kernel_time(const std::string& name, double seconds);
    std::map<std::string, KernelTime> take_kernel_times();

    /// The error after which the driver accepts no more work for this object; empty if there was none.
    [[nodiscard]] virtual std::string fatal_error() const = 0;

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
    std::set<std::string> compiling_;
    std::condition_variable compiled_;
    std::map<std::string, KernelTime> kernel_times_;
    std::vector<std::unique_ptr<Stream>> idle_;
};

}  // namespace orrery
