#include <deque>

#include "compute/device/stream.hpp"
#include "compute/vulkan/vulkan_device.hpp"

namespace orrery::vulkan {
namespace {

using Usage = vk::BufferUsageFlagBits;
using Property = vk::MemoryPropertyFlagBits;
using Access = vk::AccessFlagBits;
using Stage = vk::PipelineStageFlagBits;

/// The first type with both sets of properties, else the first with those needed.
std::uint32_t memory_type(const Gpu& gpu, std::uint32_t allowed, vk::MemoryPropertyFlags needed,
                          vk::MemoryPropertyFlags wanted) {
    const auto memory = gpu.physical.getMemoryProperties();
    for (const auto flags : {needed | wanted, needed}) {
        for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
            if ((allowed >> type & 1U) != 0 && (memory.memoryTypes[type].propertyFlags & flags) == flags) return type;
        }
    }
    throw DeviceError("the Vulkan device has no memory of the kind needed");
}

struct VulkanAllocation : Allocation {
    VulkanAllocation(const Gpu& gpu, std::size_t size, vk::MemoryPropertyFlags needed, vk::MemoryPropertyFlags wanted)
        : buffer(gpu.device,
                 {{},
                  size,
                  Usage::eStorageBuffer | Usage::eShaderDeviceAddress | Usage::eTransferSrc | Usage::eTransferDst}) {
        const auto needs = buffer.getMemoryRequirements();
        const vk::MemoryAllocateFlagsInfo addressable(vk::MemoryAllocateFlagBits::eDeviceAddress);
        memory = {gpu.device, {needs.size, memory_type(gpu, needs.memoryTypeBits, needed, wanted), &addressable}};
        buffer.bindMemory(*memory, 0);
        address = gpu.device.getBufferAddress({*buffer});
    }

    vk::raii::DeviceMemory memory = nullptr;
    vk::raii::Buffer buffer;
};

vk::Buffer buffer_of(const Allocation& allocation) {
    return *static_cast<const VulkanAllocation&>(allocation).buffer;
}

/// Commands are recorded in batches. A full batch is submitted without waiting, so the device works while the next is
/// recorded, and no one submission is long enough to meet a desktop's watchdog.
class VulkanStream : public Stream {
public:
    VulkanStream(Device& device, Gpu& gpu)
        : Stream(device),
          gpu_(gpu),
          pool_(gpu.device, {vk::CommandPoolCreateFlagBits::eTransient, gpu.family}),
          fence_(gpu.device, vk::FenceCreateInfo()),
          staging_(gpu, staging_bytes, Property::eHostVisible | Property::eHostCoherent, Property::eHostCached),
          mapped_(static_cast<std::byte*>(staging_.memory.mapMemory(0, staging_bytes))) {}
    ~VulkanStream() override { close(); }

private:
    static constexpr int commands_in_a_batch = 64;

    std::unique_ptr<Allocation> allocate_memory(std::size_t bytes) override {
        return checked("allocating memory", [&] {
            return std::make_unique<VulkanAllocation>(gpu_, bytes, vk::MemoryPropertyFlags(), Property::eDeviceLocal);
        });
    }

    std::byte* staging() override { return mapped_; }

    void copy_to_device(const Allocation& to, std::size_t offset, std::size_t place, std::size_t bytes) override {
        next_command().copyBuffer(*staging_.buffer, buffer_of(to), vk::BufferCopy(place, offset, bytes));
    }

    void copy_to_staging(const Allocation& from, std::size_t offset, std::size_t place, std::size_t bytes) override {
        const auto& commands = next_command();
        commands.copyBuffer(buffer_of(from), *staging_.buffer, vk::BufferCopy(offset, place, bytes));
        commands.pipelineBarrier(Stage::eTransfer, Stage::eHost, {},
                                 vk::MemoryBarrier(Access::eTransferWrite, Access::eHostRead), {}, {});
    }

    void dispatch(const Kernel& kernel, std::uint32_t groups_x, std::uint32_t groups_y, ArgumentBlock& block) override {
        const auto& commands = next_command();
        commands.bindPipeline(vk::PipelineBindPoint::eCompute, *static_cast<const VulkanKernel&>(kernel).pipeline);
        commands.pushConstants<std::byte>(*gpu_.layout, vk::ShaderStageFlagBits::eCompute, 0, block);
        commands.dispatch(groups_x, groups_y, 1);
    }

    void finish() override {
        if (recorded_ == 0) return;
        checked("running kernels", [&] {
            submit(*fence_);
            while (gpu_.device.waitForFences(*fence_, VK_TRUE, UINT64_MAX) == vk::Result::eTimeout) {
            }
            gpu_.device.resetFences(*fence_);
            pool_.reset();
            current_ = 0;
        });
    }

    /// The open batch, with a barrier against all earlier commands.
    const vk::raii::CommandBuffer& next_command() {
        checked("recording commands", [&] {
            if (recorded_ == commands_in_a_batch) submit(nullptr);
            if (current_ == batches_.size()) {
                batches_.push_back(
                    std::move(vk::raii::CommandBuffers(gpu_.device, {*pool_, vk::CommandBufferLevel::ePrimary, 1})[0]));
            }
            if (recorded_ == 0) batches_[current_].begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
        });
        ++recorded_;
        const auto stages = Stage::eComputeShader | Stage::eTransfer;
        const auto writes = Access::eShaderWrite | Access::eTransferWrite;
        const vk::MemoryBarrier barrier(writes, writes | Access::eShaderRead | Access::eTransferRead);
        batches_[current_].pipelineBarrier(stages, stages, {}, barrier, {}, {});
        return batches_[current_];
    }

    void submit(vk::Fence fence) {
        const auto& batch = batches_[current_++];
        recorded_ = 0;
        batch.end();
        const std::scoped_lock lock(gpu_.queue_mutex);
        gpu_.queue.submit(vk::SubmitInfo({}, {}, *batch), fence);
    }

    Gpu& gpu_;
    vk::raii::CommandPool pool_;
    std::deque<vk::raii::CommandBuffer> batches_;
    std::size_t current_ = 0;
    int recorded_ = 0;
    vk::raii::Fence fence_;
    VulkanAllocation staging_;
    std::byte* mapped_;
};

}  // namespace

std::unique_ptr<Stream> make_stream(Device& device, Gpu& gpu) {
    return checked("making a stream", [&] { return std::make_unique<VulkanStream>(device, gpu); });
}

}  // namespace orrery::vulkan
