#include "compute/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "compute/cpu/simd.hpp"
#include "compute/cuda/cuda_backend.hpp"
#include "compute/system/machine.hpp"
#include "compute/vulkan/vulkan_backend.hpp"

namespace orrery {
namespace {

const DeviceSearch& search_of(const std::string& backend) {
    constexpr std::chrono::seconds patience{30};  // A node with many sleeping cards takes some seconds to wake them.
    if (backend == "cuda") {
        static const DeviceSearch search(backend, cuda::find_devices, patience);
        return search;
    }
    static const DeviceSearch search(backend, vulkan::find_devices, patience);
    return search;
}

struct OpenDevices {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<Device>> by_label;
};

/// Never destroyed: at exit the drivers' own handlers may have run first.
OpenDevices& open_devices() {
    static auto* const only = new OpenDevices;
    return *only;
}

}  // namespace

DeviceSearch::DeviceSearch(std::string backend, std::function<std::vector<DeviceInfo>()> find,
                           std::chrono::seconds patience)
    : backend_(std::move(backend)), deadline_(std::chrono::steady_clock::now() + patience) {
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
    // The system's files are slow to read, for a study that asks at every point.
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
    return search_of(backend).devices();
}

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> devices{describe_cpu()};
    for (const DeviceSearch* search : {&search_of("cuda"), &search_of("vulkan")})
        std::ranges::copy(search->devices(), std::back_inserter(devices));
    return devices;
}

Device& open_device(const DeviceInfo& info) {
    const std::scoped_lock lock(open_devices().mutex);
    auto& device = open_devices().by_label[info.label()];
    if (!device) device = info.backend == "cuda" ? cuda::open_device(info) : vulkan::open_device(info);
    return *device;
}

std::vector<Device*> opened_devices() {
    const std::unique_lock lock(open_devices().mutex, std::try_to_lock);
    std::vector<Device*> devices;
    if (!lock) return devices;
    for (const auto& [label, device] : open_devices().by_label) {
        if (device) devices.push_back(device.get());
    }
    return devices;
}

}  // namespace orrery
