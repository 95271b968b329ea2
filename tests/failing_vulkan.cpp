// Stands before the Vulkan loader, as ORRERY_VULKAN_LIBRARY, so that a test can make one call fail. It runs out
// of memory, or with FAILURE_LOSES_DEVICE set the device is lost.

#include <dlfcn.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <string_view>

#include "failing_calls.hpp"

namespace {

using Function = PFN_vkVoidFunction;

/// No two of those that are wrapped have the same type.
template <class Pointer>
struct Failing;

template <class... Arguments>
struct Failing<VkResult (*)(Arguments...)> {
    static inline VkResult (*real)(Arguments...);

    static VkResult call(Arguments... arguments) {
        if (!failing_calls::this_one_fails()) return real(arguments...);
        return std::getenv("FAILURE_LOSES_DEVICE") != nullptr ? VK_ERROR_DEVICE_LOST : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }

    static Function around(Function function) {
        real = reinterpret_cast<decltype(real)>(function);
        return reinterpret_cast<Function>(&call);
    }
};

using Allocation = Failing<PFN_vkAllocateMemory>;
PFN_vkFreeMemory real_free;
PFN_vkGetDeviceProcAddr real_device_function;

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* request, const VkAllocationCallbacks* host,
                  VkDeviceMemory* memory) {
    const VkResult result = Allocation::call(device, request, host, memory);
    if (result == VK_SUCCESS) ++failing_calls::blocks_held;
    return result;
}

void free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* host) {
    if (memory != VK_NULL_HANDLE) --failing_calls::blocks_held;
    real_free(device, memory, host);
}

PFN_vkCreateDevice real_create_device;
int devices_created = 0;

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* request, const VkAllocationCallbacks* host,
                       VkDevice* device) {
    ++devices_created;
    return real_create_device(physical, request, host, device);
}

Function device_function(VkDevice device, const char* wanted) {
    const Function real = real_device_function(device, wanted);
    const std::string_view name = wanted;
    if (name == "vkGetDeviceProcAddr") return reinterpret_cast<Function>(&device_function);
    if (name == "vkAllocateMemory") {
        Allocation::around(real);
        return reinterpret_cast<Function>(&allocate);
    }
    if (name == "vkFreeMemory") {
        real_free = reinterpret_cast<PFN_vkFreeMemory>(real);
        return reinterpret_cast<Function>(&free_memory);
    }
    if (name == "vkCreateBuffer") return Failing<PFN_vkCreateBuffer>::around(real);
    if (name == "vkMapMemory") return Failing<PFN_vkMapMemory>::around(real);
    if (name == "vkCreateComputePipelines") return Failing<PFN_vkCreateComputePipelines>::around(real);
    if (name == "vkCreateCommandPool") return Failing<PFN_vkCreateCommandPool>::around(real);
    if (name == "vkBeginCommandBuffer") return Failing<PFN_vkBeginCommandBuffer>::around(real);
    if (name == "vkQueueSubmit") return Failing<PFN_vkQueueSubmit>::around(real);
    return real;
}

}  // namespace

extern "C" int count_devices_created() {
    return devices_created;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" Function vkGetInstanceProcAddr(VkInstance instance, const char* name) {
    static const auto loader = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
        dlsym(dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL), "vkGetInstanceProcAddr"));
    if (std::string_view(name) == "vkGetInstanceProcAddr") return reinterpret_cast<Function>(&vkGetInstanceProcAddr);
    const Function real = loader(instance, name);
    if (std::string_view(name) == "vkCreateDevice") {
        real_create_device = reinterpret_cast<PFN_vkCreateDevice>(real);
        return reinterpret_cast<Function>(&create_device);
    }
    if (real == nullptr || std::string_view(name) != "vkGetDeviceProcAddr") return real;
    real_device_function = reinterpret_cast<PFN_vkGetDeviceProcAddr>(real);
    return reinterpret_cast<Function>(&device_function);
}
