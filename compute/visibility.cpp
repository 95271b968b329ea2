#include "compute/visibility.hpp"

#include <fmt/format.h>

#include <fstream>

#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

constexpr const char *cuda_variable = "CUDA_VISIBLE_DEVICES", *rocm_variable = "ROCR_VISIBLE_DEVICES";

/// The variable lists indices, or names such as GPU-8d1c0a4e5b7f3c21. A card that the job may not open has no index.
std::vector<std::string> addresses_visible_to_rocm(const std::filesystem::path& nodes) {
    std::vector<std::string> listed, addresses;
    for (const std::string& entry : split(lower_case(environment(rocm_variable)), ','))
        listed.emplace_back(trimmed(entry));
    std::error_code absent;
    for (std::size_t node = 0, index = 0; std::filesystem::exists(nodes / std::to_string(node), absent); ++node) {
        std::ifstream file(nodes / std::to_string(node) / "properties");
        std::map<std::string, std::uint64_t> properties;
        for (std::string name; file >> name;) file >> properties[name];
        if (properties["simd_count"] == 0) continue;
        const std::array names{std::to_string(index++), fmt::format("gpu-{:016x}", properties["unique_id"])};
        if (std::ranges::find_first_of(listed, names) == listed.end()) continue;
        const auto location = static_cast<unsigned>(properties["location_id"]);
        addresses.push_back(pci_address(static_cast<unsigned>(properties["domain"]), location >> 8U,
                                        location >> 3U & 31U, location & 7U));
    }
    return addresses;
}

}  // namespace

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, bus, device, function);
}

std::vector<DeviceInfo> without_hidden_cards(std::vector<DeviceInfo> devices,
                                             const std::function<std::vector<DeviceInfo>()>& cuda_devices,
                                             const std::filesystem::path& rocm_nodes) {
    const auto is_hidden = [&](const DeviceInfo& device) {
        if (device.vendor == nvidia_vendor && is_in_environment(cuda_variable))
            return device.uuid.empty() || std::ranges::count(cuda_devices(), device.uuid, &DeviceInfo::uuid) == 0;
        if (device.vendor == amd_vendor && is_in_environment(rocm_variable))
            return std::ranges::count(addresses_visible_to_rocm(rocm_nodes), device.pci_address) == 0;
        return false;
    };
    if (std::erase_if(devices, is_hidden) == 0 || !devices.empty()) return devices;
    return {{.backend = "vulkan",
             .reason = fmt::format("{} or {} hides every card. In a job, ask for a GPU", cuda_variable, rocm_variable),
             .present = false}};
}

}  // namespace orrery
