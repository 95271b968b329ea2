#include "compute/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/cuda/cuda_backend.hpp"
#include "compute/system/machine.hpp"
#include "compute/vulkan/vulkan_backend.hpp"

namespace orrery {
namespace {

const std::vector<DeviceInfo>& devices_of(std::string_view backend) {
    if (backend == "cuda") {
        static const auto found = cuda::find_devices();
        return found;
    }
    static const auto found = vulkan::find_devices();
    return found;
}

/// Why a device cannot take the problem; empty if it can.
std::string obstacle(const DeviceInfo& device, const DeviceRequest& request) {
    if (!device.usable) return device.reason;
    if (request.precision == Precision::float64 && !device.float64) return "it has no float64. Use --precision float32";
    try {
        const std::size_t free = open_device(device).free_memory();
        if (free >= request.least_memory) return "";
        return fmt::format("it has {} free, and the problem needs {}", format_bytes(static_cast<double>(free)),
                           format_bytes(static_cast<double>(request.least_memory)));
    } catch (const DeviceError& error) {
        return error.what();
    }
}

/// Discrete cards before integrated ones, and those before software.
std::vector<DeviceInfo> candidates(std::string_view backend, const DeviceRequest& request) {
    std::vector<DeviceInfo> devices = devices_of(backend);
    std::erase_if(devices,
                  [&](const DeviceInfo& d) { return d.present && request.index && d.index != *request.index; });
    std::ranges::stable_sort(devices, {}, [](const DeviceInfo& d) { return std::pair(d.software, d.integrated); });
    return devices;
}

}  // namespace

DeviceInfo describe_cpu() {
    return {.backend = "cpu",
            .name = processor_name(),
            .usable = true,
            .float64 = true,
            .memory_bytes = memory_limit_bytes(),
            .driver = fmt::format("{} threads, {}", available_threads(), cpu::simd_kernels(Precision::float64).name)};
}

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> devices{describe_cpu()};
    for (const char* backend : {"cuda", "vulkan"}) std::ranges::copy(devices_of(backend), std::back_inserter(devices));
    return devices;
}

Device& open_device(const DeviceInfo& info) {
    static std::mutex mutex;
    // Never destroyed: at exit the drivers' own handlers may have run first.
    static auto* const opened = new std::map<std::string, std::unique_ptr<Device>>;
    const std::scoped_lock lock(mutex);
    auto& device = (*opened)[info.label()];
    if (!device) device = info.backend == "cuda" ? cuda::open_device(info) : vulkan::open_device(info);
    return *device;
}

DeviceChoice choose_device(const DeviceRequest& request) {
    DeviceChoice choice{describe_cpu()};
    const bool automatic = request.backend == "auto", named = !automatic && request.backend != "gpu";
    if (request.backend == "cpu") return choice;
    if (automatic && request.size < request.gpu_min_size) {
        choice.reason = fmt::format("small problem ({} {} < gpu_min_size {})", request.size, request.size_unit,
                                    request.gpu_min_size);
        return choice;
    }

    const bool software_allowed = named || environment("ORRERY_ALLOW_SOFTWARE_GPU") == "1";
    std::vector<std::string> reasons;
    for (const char* backend : {"cuda", "vulkan"}) {
        if (named && request.backend != backend) continue;
        const auto devices = candidates(backend, request);
        if (devices.empty()) {
            reasons.push_back(
                fmt::format("{} has no device #{}. `orrery devices` lists them", backend, request.index.value_or(0)));
        }
        for (const DeviceInfo& device : devices) {
            const bool barred = device.software && !software_allowed;
            const std::string why = barred ? "it is a software device. Set ORRERY_ALLOW_SOFTWARE_GPU=1 to use it"
                                           : obstacle(device, request);
            if (why.empty()) {
                choice.device = device;
                return choice;
            }
            reasons.push_back((device.present ? device.label() : device.backend) + ": " + why);
            if (device.present && !barred) choice.warnings.push_back("passed over " + reasons.back());
        }
    }
    if (!automatic) {
        throw BackendError(fmt::format("the backend `{}` is unavailable\n  {}\n  --backend cpu always works.",
                                       request.backend, joined(reasons, "\n  ")));
    }
    choice.reason = "no usable GPU (see `orrery devices`)";
    return choice;
}

std::vector<Device*> companions_of(const DeviceInfo& chosen, const DeviceRequest& request, std::size_t most) {
    std::vector<Device*> others;
    for (const DeviceInfo& device : devices_of(chosen.backend)) {
        const bool is_alike = device.software == chosen.software && device.integrated == chosen.integrated;
        if (device.index != chosen.index && is_alike && others.size() + 1 != most && obstacle(device, request).empty())
            others.push_back(&open_device(device));
    }
    return others;
}

}  // namespace orrery
