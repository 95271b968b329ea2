// Preloaded into the binary, it lets no library open whose path holds HIDE_LIBRARY. Named in ORRERY_VULKAN_LIBRARY, it
// is a loader whose devices lack float64, and with POSE_AS_VENDOR have that PCI vendor number.

#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <cstring>

namespace {

PFN_vkGetPhysicalDeviceFeatures real_features;

void features_without_float64(VkPhysicalDevice device, VkPhysicalDeviceFeatures* features) {
    real_features(device, features);
    features->shaderFloat64 = VK_FALSE;
}

PFN_vkGetPhysicalDeviceProperties real_properties;

void properties_of_another_vendor(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
    real_properties(device, properties);
    if (const char* vendor = std::getenv("POSE_AS_VENDOR")) properties->vendorID = std::strtoul(vendor, nullptr, 0);
}

void* real_dlopen(const char* path, int flags) {
    return reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): others' names.
extern "C" {

void* dlopen(const char* path, int flags) noexcept {
    const char* hidden = std::getenv("HIDE_LIBRARY");
    return real_dlopen(path != nullptr && hidden != nullptr && std::strstr(path, hidden) != nullptr ? "/hidden" : path,
                       flags);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
    static const auto real = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
        dlsym(real_dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr"));
    if (std::strcmp(name, "vkGetPhysicalDeviceProperties") == 0) {
        real_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties>(real(instance, name));
        return reinterpret_cast<PFN_vkVoidFunction>(properties_of_another_vendor);
    }
    if (std::strcmp(name, "vkGetPhysicalDeviceFeatures") != 0) return real(instance, name);
    real_features = reinterpret_cast<PFN_vkGetPhysicalDeviceFeatures>(real(instance, name));
    return reinterpret_cast<PFN_vkVoidFunction>(features_without_float64);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
