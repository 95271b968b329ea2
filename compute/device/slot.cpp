#include "compute/device/slot.hpp"

#include <algorithm>

namespace orrery {
namespace {

std::mutex mutex;

std::size_t& runs_on(const DeviceInfo& device) {
    static std::map<std::string, std::size_t> by_card;
    return by_card[device.card()];
}

}  // namespace

Slot take_slot(const std::vector<DeviceInfo>& devices, std::size_t most) {
    const std::scoped_lock lock(mutex);
    const auto least_busy = std::ranges::min_element(devices, {}, runs_on);
    if (least_busy == devices.end() || runs_on(*least_busy) >= most) return nullptr;
    ++runs_on(*least_busy);
    return {new DeviceInfo(*least_busy), [](const DeviceInfo* taken) {
                const std::unique_ptr<const DeviceInfo> device(taken);
                const std::scoped_lock giving_back(mutex);
                --runs_on(*device);
            }};
}

std::size_t slots_taken(const DeviceInfo& device) {
    const std::scoped_lock lock(mutex);
    return runs_on(device);
}

}  // namespace orrery
