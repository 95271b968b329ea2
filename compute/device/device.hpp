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
    std::string reason;     ///< Why it is not usable, and how to fix that.
    bool present = true;    ///< False in the one row of a backend that has no device.
    bool software = false;  ///< A CPU implementation, such as lavapipe.
    bool integrated = false;
    bool float64 = false;
    std::size_t memory_bytes = 0;
    std::string driver;
    std::string uuid;         ///< In hexadecimal; empty if the driver has none.
    unsigned vendor = 0;      ///< Its PCI vendor number.
    std::string pci_address;  ///< As in "0000:03:00.0"; empty if the driver does not report it.

    double float64_flops = 0;  ///< Peak rate from the driver's figures; 0 if unknown.
    int float64_slowdown = 0;  ///< The float32 rate over the float64 rate; 0 if unknown.

    /// Identifies the physical card, under either backend.
    [[nodiscard]] std::string card() const { return uuid.empty() ? label() : uuid; }

    /// As in "cuda #0 NVIDIA H100".
    [[nodiscard]] std::string label() const { return backend + " #" + std::to_string(index) + " " + name; }
};

struct DeviceLimits {
    std::size_t shared_bytes;
    std::size_t workgroup;
    std::size_t buffer_bytes;

    std::size_t multiprocessors;  ///< An estimate under Vulkan, which does not report it.

    /// The limit on one thread's total loop iterations in a launch, to stay clear of a desktop's watchdog.
    std::size_t loop_iterations;
    bool truncates_loops = false;  ///< Longer loops give wrong results: lavapipe silently stops at 65535.
    bool long_atomics = true;
    std::size_t subgroup = 0;  ///< The threads that can exchange values without shared memory; 0 if none can.

    /// How many items a thread can process in one launch at this cost per item. At least one.
    [[nodiscard]] std::size_t items_per_launch(std::size_t iterations_per_item) const {
        return std::max<std::size_t>(loop_iterations / iterations_per_item, 1);
    }
};

struct KernelTime {
    std::size_t launches = 0;
    double seconds = 0;
};

/// Totals over all of a device's streams, since it was opened.
struct DeviceTotals {
    std::atomic<std::size_t> bytes_used, bytes_held;  ///< Memory that is held but not used is in pools.
    std::atomic<std::size_t> kernels_compiled, kernels_from_disk;
    std::atomic<std::size_t> pools_emptied;
};

/// The time that the calling thread has spent so far in compiling and loading kernels, or in waiting for that.
double seconds_spent_on_kernels();

/// An open GPU, with its buffers, kernels and streams. Thread-safe.
/// Every call here and on its streams throws DeviceError if the driver fails.
class Device {
public:
    Device(DeviceInfo info, DeviceLimits limits);
    virtual ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    [[nodiscard]] const DeviceInfo& info() const { return info_; }
    [[nodiscard]] const DeviceLimits& limits() const { return limits_; }

    /// Compiles the kernel once, and caches it in memory and on disk.
    std::shared_ptr<const Kernel> kernel(const KernelSource& source);

    /// The same, compiled in parallel.
    std::vector<std::shared_ptr<const Kernel>> kernels(std::span<const KernelSource> sources);

    [[nodiscard]] std::vector<std::shared_ptr<const Kernel>> loaded_kernels();

    /// With `ORRERY_TIME_KERNELS=1`, streams time each launch. Taking the totals by kernel name resets them.
    void add_kernel_time(const std::string& name, double seconds);
    std::map<std::string, KernelTime> take_kernel_times();

    /// The error after which the driver accepts no more work for this object; empty if there was none.
    [[nodiscard]] virtual std::string fatal_error() const = 0;

    virtual std::unique_ptr<Stream> make_stream() = 0;

    /// Lends an idle stream until the last copy of the pointer is released. Its pool keeps the loan's buffers for
    /// reuse.
    std::shared_ptr<Stream> lend_stream();

    /// Frees the pools of idle streams now, and of the others when they next wait.
    void empty_pools();

    /// Includes pooled memory.
    [[nodiscard]] std::size_t free_memory();

    /// Whether the vendor library "cuFFT" or "cuBLAS" is available.
    [[nodiscard]] virtual bool has_library(std::string_view /*name*/) const { return false; }

    /// On CUDA, waits for the work of every library in this process. Others may write to arrays that a run shares.
    virtual void wait_for_all_streams() {}

    DeviceTotals totals;

protected:
    [[nodiscard]] virtual std::size_t unallocated_memory() = 0;

    /// The whole text for this backend's compiler.
    [[nodiscard]] virtual std::string translate(const KernelSource& source, const Signature& signature) const = 0;

    /// Everything besides that text that the binary depends on.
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
