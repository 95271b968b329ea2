#pragma once

// Only this folder includes this header: Vulkan-Hpp is slow to compile.
#include <vulkan/vulkan_raii.hpp>

#include "compute/base/error.hpp"
#include "compute/device/device.hpp"

namespace orrery::vulkan {

/// Runs `work`, turning Vulkan's exceptions into Orrery's.
template <class Work>
auto checked(const char* doing, Work work) {
    try {
        return work();
    } catch (const vk::SystemError& error) {
        const std::string message = std::string("Vulkan failed while ") + doing + ": " + error.what();
        const bool memory =
            error.code() == vk::Result::eErrorOutOfDeviceMemory || error.code() == vk::Result::eErrorOutOfHostMemory;
        if (memory) throw DeviceMemoryError(message);
        throw DeviceError(message);
    }
}

/// What the streams of one device share.
struct Gpu {
    vk::raii::PhysicalDevice physical;
    std::uint32_t family;
    vk::raii::Device device;
    vk::raii::Queue queue;
    vk::raii::PipelineLayout layout;  ///< For Orrery's own kernels: push constants only.
    std::mutex queue_mutex;
    std::atomic<bool> is_lost;
};

/// As above, and notes if the device is lost.
template <class Work>
auto checked(Gpu& gpu, const char* doing, Work work) {
    return checked(doing, [&] {
        try {
            return work();
        } catch (const vk::DeviceLostError&) {
            gpu.is_lost = true;
            throw;
        }
    });
}

struct VulkanKernel : Kernel {
    /// Set only for a kernel that binds its buffers.
    vk::raii::DescriptorSetLayout bindings = nullptr;
    vk::raii::PipelineLayout layout = nullptr;

    vk::raii::Pipeline pipeline = nullptr;
};

std::unique_ptr<Stream> make_stream(Device& device, Gpu& gpu);

}  // namespace orrery::vulkan
