#include "compute/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/cuda/cuda_backend.hpp"
#include "compute/system/machine.hpp"
#include "compute/visibility.hpp"
#include "compute/vulkan/vulkan_backend.hpp"

namespace orrery {
namespace {

constexpr const char* forked =
    "this process was forked from one that had opened the GPU drivers, which do not work in the copy. In Python, start "
    "workers with multiprocessing.get_context(\"spawn\")";

/// The process that first loaded a driver; 0 if none has.
std::atomic<int> driver_process;

bool is_forked_copy() {
    return driver_process != 0 && driver_process != process_id();
}

const DeviceSearch& search_of(const std::string& backend) {
    constexpr std::chrono::seconds timeout{30};  // A node with many sleeping cards takes some seconds to wake them.
    driver_process = process_id();
    if (backend == "cuda") {
        static const DeviceSearch search(backend, cuda::find_devices, timeout);
        return search;
    }
    static const DeviceSearch search(backend, vulkan::find_devices, timeout);
    return search;
}

struct OpenDevices {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<Device>> by_label;
    std::vector<std::unique_ptr<Device>> lost;  ///< A run may still refer to them.
};

/// Never destroyed: at exit the drivers' own handlers may have run first.
OpenDevices& open_devices() {
    static auto* const only = new OpenDevices;
    return *only;
}

}  // namespace

DeviceSearch::DeviceSearch(std::string backend, std::function<std::vector<DeviceInfo>()> find,
                           std::chrono::seconds timeout)
    : backend_(std::move(backend)), deadline_(std::chrono::steady_clock::now() + timeout) {
    std::packaged_task<std::vector<DeviceInfo>()> task(std::move(find));
    found_ = task.get_future();
    std::thread(std::move(task)).detach();
}

std::vector<DeviceInfo> DeviceSearch::devices() const {
    std::string cause = "does not answer";
    try {
        if (found_.wait_until(deadline_) == std::future_status::ready) return found_.get();
    } catch (const std::exception& error) {
        cause = fmt::format("failed ({})", error.what());
    }
    return {{.backend = backend_,
             .reason = fmt::format("the driver {}. Restart the machine, or install the driver again", cause),
             .present = false}};
}

DeviceInfo describe_cpu() {
    // Cached, since the system's files are slow to read and a study asks at every point.
    static const DeviceInfo machine{.backend = "cpu",
                                    .name = processor_name(),
                                    .usable = true,
                                    .float64 = true,
                                    .memory_bytes = memory_limit_bytes(),
                                    .driver = fmt::format("{} threads, ", available_threads())};
    DeviceInfo now = machine;
    now.driver += cpu::simd_kernels(Precision::float64).name;
    return now;
}

std::vector<DeviceInfo> devices_of(const std::string& backend) {
    if (is_forked_copy()) return {{.backend = backend, .reason = forked, .present = false}};
    const auto devices = [&] {
        // NVIDIA's two drivers can deadlock if they start at the same time.
        static std::mutex one_at_a_time;
        const std::scoped_lock lock(one_at_a_time);
        return search_of(backend).devices();
    }();
    return backend == "cuda" ? devices : without_hidden_cards(devices, [] { return devices_of("cuda"); });
}

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> devices{describe_cpu()};
    for (const char* backend : {"cuda", "vulkan"}) std::ranges::copy(devices_of(backend), std::back_inserter(devices));
    return devices;
}

Device& open_device(const DeviceInfo& info) {
    if (is_forked_copy()) throw DeviceError(forked);
    const std::scoped_lock lock(open_devices().mutex);
    auto& device = open_devices().by_label[info.label()];
    if (const std::string error = device ? device->fatal_error() : ""; !error.empty()) {
        if (info.backend == "cuda") {
            throw DeviceError(fmt::format(
                "an earlier run failed ({}), after which CUDA no longer works in this process. Restart Orrery, or the "
                "program that calls it",
                error));
        }
        device->empty_pools();
        open_devices().lost.push_back(std::exchange(device, nullptr));
    }
    if (!device) device = info.backend == "cuda" ? cuda::open_device(info) : vulkan::open_device(info);
    return *device;
}

std::vector<Device*> opened_devices() {
    const std::unique_lock lock(open_devices().mutex, std::try_to_lock);
    std::vector<Device*> devices;
    if (!lock || is_forked_copy()) return devices;
    for (const auto& [label, device] : open_devices().by_label) {
        if (device && device->fatal_error().empty()) devices.push_back(device.get());
    }
    return devices;
}

}  // namespace orrery
