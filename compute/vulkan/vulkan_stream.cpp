#include <deque>
#include <optional>

#include "compute/base/stopwatch.hpp"
#include "compute/device/stream.hpp"
#include "compute/vulkan/glsl.hpp"
#include "compute/vulkan/submission_budget.hpp"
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
/// recorded. A launch that is too long for one batch is divided among several.
class VulkanStream : public Stream {
public:
    VulkanStream(Device& device, Gpu& gpu)
        : Stream(device),
          gpu_(gpu),
          limits_(gpu.physical.getProperties().limits),
          timestamp_bits_(gpu.physical.getQueueFamilyProperties()[gpu.family].timestampValidBits),
          budget_(device.info(), device.limits()),
          pool_(gpu.device, {vk::CommandPoolCreateFlagBits::eTransient, gpu.family}),
          fence_(gpu.device, vk::FenceCreateInfo()) {}
    ~VulkanStream() override { close(); }

private:
    static constexpr int commands_per_batch = 64;

    std::unique_ptr<Allocation> allocate_memory(std::size_t bytes) override {
        return checked(gpu_, "allocating memory", [&] {
            return std::make_unique<VulkanAllocation>(gpu_, bytes, vk::MemoryPropertyFlags(), Property::eDeviceLocal);
        });
    }

    std::byte* allocate_staging(std::size_t bytes) override {
        return checked(gpu_, "pinning host memory", [&] {
            staging_.emplace(gpu_, bytes, Property::eHostVisible | Property::eHostCoherent, Property::eHostCached);
            return static_cast<std::byte*>(staging_->memory.mapMemory(0, bytes));
        });
    }

    void copy_to_device(const Allocation& to, std::size_t offset, std::size_t place, std::size_t bytes) override {
        next_command().copyBuffer(*staging_->buffer, buffer_of(to), vk::BufferCopy(place, offset, bytes));
    }

    void copy_to_staging(const Allocation& from, std::size_t offset, std::size_t place, std::size_t bytes) override {
        const auto& commands = next_command();
        commands.copyBuffer(buffer_of(from), *staging_->buffer, vk::BufferCopy(offset, place, bytes));
        commands.pipelineBarrier(Stage::eTransfer, Stage::eHost, {},
                                 vk::MemoryBarrier(Access::eTransferWrite, Access::eHostRead), {}, {});
    }

    void dispatch(const Kernel& any_kernel, std::uint32_t groups, std::size_t iterations, ArgumentBlock& block,
                  std::span<const Buffer> bound) override {
        const auto& kernel = static_cast<const VulkanKernel&>(any_kernel);
        const vk::PipelineLayout layout = kernel.binds_buffers ? *kernel.layout : *gpu_.layout;
        const vk::DescriptorSet descriptors =
            kernel.binds_buffers ? checked("binding arrays", [&] { return descriptors_of(kernel, bound); }) : nullptr;
        constexpr std::size_t characters_per_iteration = 400;  // For the code outside loops.
        const std::size_t length = 1 + iterations + kernel.source.text.size() / characters_per_iteration;
        for (std::uint32_t first = 0; first < groups;) {
            const std::uint32_t column = first % groups_per_row,
                                left = std::min(groups - first, groups_per_row - column);
            if (recorded_ == commands_per_batch) submit_without_waiting();
            const auto count = static_cast<std::uint32_t>(budget_.take(left, kernel.source.workgroup, length));
            if (count == 0) {
                submit_without_waiting();
                continue;
            }
            const auto& commands = first == 0 ? next_command() : open_batch();
            commands.bindPipeline(vk::PipelineBindPoint::eCompute, *kernel.pipeline);
            if (descriptors) commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, layout, 0, descriptors, {});
            commands.pushConstants<std::byte>(layout, vk::ShaderStageFlagBits::eCompute, 0, block);
            commands.dispatchBase(column, first / groups_per_row, 0, count, 1, 1);
            first += count;
        }
    }

    /// The descriptors stay valid until the stream next waits.
    vk::DescriptorSet descriptors_of(const VulkanKernel& kernel, std::span<const Buffer> buffers) {
        constexpr auto storage = vk::DescriptorType::eStorageBuffer;
        if (!*descriptor_pool_) {
            const vk::DescriptorPoolSize size(storage, max_in_flight * (UserSource::max_arrays + 1));
            descriptor_pool_ = {gpu_.device,
                                {vk::DescriptorPoolCreateFlagBits::eFreeDescriptorSet, max_in_flight, size}};
        }
        std::vector<vk::DescriptorBufferInfo> ranges;
        for (const Buffer& buffer : buffers) {
            if (buffer.size() > limits_.maxStorageBufferRange)
                throw DeviceError("an array is larger than " + device().info().label() + " can bind");
            ranges.emplace_back(buffer_of(buffer.memory()), 0, buffer.size());
        }
        descriptors_.push_back(
            std::move(vk::raii::DescriptorSets(gpu_.device, {*descriptor_pool_, *kernel.bindings})[0]));
        gpu_.device.updateDescriptorSets(vk::WriteDescriptorSet(*descriptors_.back(), 0, 0, storage, {}, ranges), {});
        return *descriptors_.back();
    }

    // Uses the host's clock if the device has no timestamps.
    void mark_time(std::uint32_t mark) override {
        if (timestamp_bits_ == 0) {
            wait();
            if (mark == 0) clock_.restart();
            return;
        }
        if (!*marks_) checked("timing kernels", [&] { marks_ = {gpu_.device, {{}, vk::QueryType::eTimestamp, 2}}; });
        const auto& commands = next_command();
        commands.resetQueryPool(*marks_, mark, 1);
        commands.writeTimestamp(Stage::eBottomOfPipe, *marks_, mark);
    }

    double seconds_between_marks() override {
        if (!*marks_) return clock_.seconds();
        const auto flags = vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait;
        const auto ticks = checked(gpu_, "timing kernels",
                                   [&] { return marks_.getResults<std::uint64_t>(0, 2, 16, 8, flags).second; });
        const std::uint32_t unused_bits = 64 - timestamp_bits_;
        return static_cast<double>((ticks[1] - ticks[0]) << unused_bits >> unused_bits) * limits_.timestampPeriod *
               1e-9;
    }

    /// A failure here loses earlier commands, so a retry with a smaller batch cannot help, and the stream is unusable.
    void queueing(const char* doing, const auto& work) {
        if (!failure_.empty()) throw DeviceError(failure_);
        try {
            checked(gpu_, doing, work);
        } catch (const DeviceError& error) {
            failure_ = error.what();
            // What was submitted must end before its memory is freed.
            const std::scoped_lock lock(gpu_.queue_mutex);
            checked(gpu_, doing, [&] { gpu_.queue.waitIdle(); });
            throw DeviceError(failure_);
        }
    }

    void finish() override {
        queueing("running kernels", [&] {
            if (recorded_ == 0) return;
            submit(*fence_);
            while (gpu_.device.waitForFences(*fence_, VK_TRUE, UINT64_MAX) == vk::Result::eTimeout) {
            }
            gpu_.device.resetFences(*fence_);
            pool_.reset();
            descriptors_.clear();
            current_ = 0;
        });
    }

    /// The current batch, with room for one more command.
    const vk::raii::CommandBuffer& open_batch() {
        queueing("recording commands", [&] {
            if (recorded_ == commands_per_batch) submit(nullptr);
            if (current_ == batches_.size()) {
                batches_.push_back(
                    std::move(vk::raii::CommandBuffers(gpu_.device, {*pool_, vk::CommandBufferLevel::ePrimary, 1})[0]));
            }
            if (recorded_ == 0) batches_[current_].begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
        });
        ++recorded_;
        return batches_[current_];
    }

    /// The open batch, with a barrier against all earlier commands.
    const vk::raii::CommandBuffer& next_command() {
        const auto& batch = open_batch();
        const auto stages = Stage::eComputeShader | Stage::eTransfer;
        const auto writes = Access::eShaderWrite | Access::eTransferWrite;
        const vk::MemoryBarrier barrier(writes, writes | Access::eShaderRead | Access::eTransferRead);
        batch.pipelineBarrier(stages, stages, {}, barrier, {}, {});
        return batch;
    }

    void submit_without_waiting() {
        queueing("running kernels", [&] { submit(nullptr); });
    }

    void submit(vk::Fence fence) {
        const auto& batch = batches_[current_++];
        recorded_ = 0;
        budget_.reset();
        batch.end();
        const std::scoped_lock lock(gpu_.queue_mutex);
        gpu_.queue.submit(vk::SubmitInfo({}, {}, *batch), fence);
    }

    Gpu& gpu_;
    vk::PhysicalDeviceLimits limits_;
    std::uint32_t timestamp_bits_;
    vk::raii::DescriptorPool descriptor_pool_ = nullptr;
    std::vector<vk::raii::DescriptorSet> descriptors_;
    vk::raii::QueryPool marks_ = nullptr;
    Stopwatch clock_;
    SubmissionBudget budget_;
    vk::raii::CommandPool pool_;
    std::deque<vk::raii::CommandBuffer> batches_;
    std::size_t current_ = 0;
    int recorded_ = 0;
    std::string failure_;
    vk::raii::Fence fence_;
    std::optional<VulkanAllocation> staging_;
};

}  // namespace

std::unique_ptr<Stream> make_stream(Device& device, Gpu& gpu) {
    return checked(gpu, "making a stream", [&] { return std::make_unique<VulkanStream>(device, gpu); });
}

}  // namespace orrery::vulkan
