#include "compute/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

/// Why a device cannot run the problem; empty if it can.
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
std::vector<DeviceInfo> candidates(const std::string& backend, const DeviceRequest& request) {
    std::vector<DeviceInfo> devices = devices_of(backend);
    std::erase_if(devices,
                  [&](const DeviceInfo& d) { return d.present && request.index && d.index != *request.index; });
    std::ranges::stable_sort(devices, {}, [](const DeviceInfo& d) { return std::pair(d.software, d.integrated); });
    return devices;
}

std::string small_problem(const DeviceRequest& request, std::size_t least, bool is_measured) {
    if (is_measured && least == SIZE_MAX) return "the benchmark found the GPU no faster";
    if (least == SIZE_MAX) return "a GPU is no faster at this kind of problem";
    return fmt::format("small problem ({} {} < gpu_min_size {}{})", request.size, request.size_unit, least,
                       is_measured ? ", as measured" : "");
}

/// Why a device is not expected to beat the CPU at any size; empty if it is.
std::string too_slow(const DeviceInfo& device, const DeviceRequest& request) {
    constexpr const char* measure = "`orrery devices --benchmark --save` lets `auto` use it where it is faster";
    if (device.integrated) return fmt::format("{} is an integrated GPU. {}", device.label(), measure);
    if (request.precision == Precision::float32 || device.software || !device.float64) return "";
    if (device.float64_flops == 0) {
        return fmt::format(
            "{} does not report its speed in float64, which is low on most such cards. Use --precision "
            "float32; or {}",
            device.label(), measure);
    }
    // Two fused multiply-adds in each lane and cycle, at 3 GHz.
    const double cpu_flops = 12e9 * request.threads * static_cast<double>(cpu::simd_kernels(Precision::float64).lanes);
    if (device.float64_slowdown < slow_float64 || device.float64_flops > cpu_flops) return "";
    return fmt::format("{} is slower than the CPU in float64. With --precision float32 it is {} times as fast",
                       device.label(), device.float64_slowdown);
}

/// Why `auto` leaves a problem of this size to the CPU; empty if the device is worth it.
std::string not_worth(const DeviceInfo& device, const DeviceRequest& request) {
    if (request.backend != "auto") return "";
    const auto measured = request.measured_sizes.find(device.label());
    const bool is_measured = measured != request.measured_sizes.end();
    const std::size_t least = is_measured ? measured->second : request.gpu_min_size;
    if (request.size < least) return small_problem(request, least, is_measured);
    return request.is_default_size && !is_measured ? too_slow(device, request) : "";
}

/// The same for all devices, without loading any driver.
std::string not_worth_any(const DeviceRequest& request) {
    std::size_t least = SIZE_MAX;
    for (const auto& [label, size] : request.measured_sizes) least = std::min(least, size);
    if (request.backend != "auto" || request.size >= std::min(least, request.gpu_min_size)) return "";
    const bool is_measured = !request.measured_sizes.empty();
    return small_problem(request, is_measured ? least : request.gpu_min_size, is_measured);
}

}  // namespace

bool may_choose_gpu(const DeviceRequest& request) {
    return request.backend != "cpu" && not_worth_any(request).empty();
}

DeviceChoice choose_device(const DeviceRequest& request) {
    DeviceChoice choice{describe_cpu(), not_worth_any(request)};
    const bool automatic = request.backend == "auto", named = !automatic && request.backend != "gpu";
    if (!may_choose_gpu(request)) return choice;

    const bool software_allowed = named || environment("ORRERY_ALLOW_SOFTWARE_GPU") == "1";
    std::vector<std::string> reasons, cards_not_worth_it;
    for (const std::string& backend : request.backends) {
        if (backend == "cpu" || (named && request.backend != backend)) continue;
        const auto devices = candidates(backend, request);
        if (devices.empty()) {
            reasons.push_back(
                fmt::format("{} has no device #{}. `orrery devices` lists them", backend, request.index.value_or(0)));
        }
        for (const DeviceInfo& device : devices) {
            const bool barred = device.software && !software_allowed;
            // A card that was rejected under one backend is tried under the other only if it was measured there.
            if (std::ranges::count(cards_not_worth_it, device.card()) > 0 &&
                !request.measured_sizes.contains(device.label()))
                continue;
            if (std::string small = not_worth(device, request); device.usable && !barred && !small.empty()) {
                if (choice.reason.empty()) choice.reason = std::move(small);
                cards_not_worth_it.push_back(device.card());
                continue;
            }
            const std::string why = barred ? "it is a software device. Set ORRERY_ALLOW_SOFTWARE_GPU=1 to use it"
                                           : obstacle(device, request);
            if (why.empty()) return {device, "", choice.warnings};
            reasons.push_back((device.present ? device.label() : device.backend) + ": " + why);
            if (device.present && !barred) choice.warnings.push_back("passed over " + reasons.back());
        }
    }
    const bool cpu_can = std::ranges::count(request.backends, "cpu") > 0;
    if (!automatic || !cpu_can) {
        throw BackendError(fmt::format("the backend `{}` is unavailable\n  {}\n  {}", request.backend,
                                       joined(reasons, "\n  "),
                                       cpu_can ? "--backend cpu always works." : request.why_not_others));
    }
    if (choice.reason.empty()) choice.reason = "no usable GPU (see `orrery devices`)";
    return choice;
}

std::vector<DeviceInfo> similar_cards(const DeviceInfo& chosen, const DeviceRequest& request, std::size_t most) {
    std::vector<DeviceInfo> cards{chosen};
    for (const DeviceInfo& device : candidates(chosen.backend, request)) {
        const bool is_alike = device.software == chosen.software && device.integrated == chosen.integrated;
        const bool is_new = std::ranges::count(cards, device.card(), &DeviceInfo::card) == 0;
        if (is_alike && is_new && cards.size() != most && obstacle(device, request).empty()) cards.push_back(device);
    }
    return cards;
}

}  // namespace orrery
