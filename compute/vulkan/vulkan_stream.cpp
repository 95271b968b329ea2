#include <deque>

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

struct VulkanPinnedMemory : PinnedMemory {
    VulkanPinnedMemory(const Gpu& gpu, std::size_t size)
        : allocation(gpu, size, Property::eHostVisible | Property::eHostCoherent, Property::eHostCached) {
        bytes = {static_cast<std::byte*>(allocation.memory.mapMemory(0, size)), size};
    }

    VulkanAllocation allocation;
};

vk::Buffer buffer_of(const PinnedMemory& pinned) {
    return buffer_of(static_cast<const VulkanPinnedMemory&>(pinned).allocation);
}

void wait_for(const Gpu& gpu, vk::Fence fence) {
    while (gpu.device.waitForFences(fence, VK_TRUE, UINT64_MAX) == vk::Result::eTimeout) {
    }
}

struct VulkanEvent : Event {
    explicit VulkanEvent(Gpu& owner) : gpu(owner), fence(gpu.device, vk::FenceCreateInfo()) {}

    // A fence that is still in use must not be destroyed.
    ~VulkanEvent() override {
        const VkFence handle = *fence;
        if (is_submitted) gpu.device.getDispatcher()->vkWaitForFences(*gpu.device, 1, &handle, VK_TRUE, UINT64_MAX);
    }

    void wait() const override {
        checked(gpu, "running kernels", [&] { wait_for(gpu, *fence); });
    }

    Gpu& gpu;
    vk::raii::Fence fence;
    bool is_submitted = false;
};

/// A `LaunchSequence` as a secondary command buffer. It has none if it is too long for one submission.
struct RecordedLaunches {
    vk::raii::CommandPool pool = nullptr;
    vk::raii::CommandBuffer commands = nullptr;
    std::size_t work = 0;
};

/// Orders the next command after all earlier ones.
void add_barrier(const vk::raii::CommandBuffer& commands) {
    const auto stages = Stage::eComputeShader | Stage::eTransfer;
    const auto writes = Access::eShaderWrite | Access::eTransferWrite;
    const vk::MemoryBarrier barrier(writes, writes | Access::eShaderRead | Access::eTransferRead);
    commands.pipelineBarrier(stages, stages, {}, barrier, {}, {});
}

/// A thread's work, in the loop iterations that `SubmissionBudget` counts.
std::size_t length_of(const Kernel& kernel, std::size_t iterations) {
    constexpr std::size_t characters_per_iteration = 400;  // For the code outside loops.
    return 1 + iterations + kernel.source.text.size() / characters_per_iteration;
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

    std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
        return checked(gpu_, "pinning host memory", [&] { return std::make_unique<VulkanPinnedMemory>(gpu_, bytes); });
    }

    void copy_to_device(const Allocation& to, std::size_t offset, const PinnedMemory& from, std::size_t place,
                        std::size_t bytes) override {
        next_command().copyBuffer(buffer_of(from), buffer_of(to), vk::BufferCopy(place, offset, bytes));
    }

    void copy_to_host(const Allocation& from, std::size_t offset, const PinnedMemory& to, std::size_t place,
                      std::size_t bytes) override {
        const auto& commands = next_command();
        commands.copyBuffer(buffer_of(from), buffer_of(to), vk::BufferCopy(offset, place, bytes));
        commands.pipelineBarrier(Stage::eTransfer, Stage::eHost, {},
                                 vk::MemoryBarrier(Access::eTransferWrite, Access::eHostRead), {}, {});
    }

    std::unique_ptr<Event> record_event() override {
        auto event = checked(gpu_, "marking a stream", [&] { return std::make_unique<VulkanEvent>(gpu_); });
        queueing("running kernels", [&] { submit(*event->fence); });
        event->is_submitted = true;
        return event;
    }

    void dispatch(const Kernel& any_kernel, std::uint32_t groups, std::size_t iterations, ArgumentBlock& block,
                  std::span<const Buffer> bound) override {
        const auto& kernel = static_cast<const VulkanKernel&>(any_kernel);
        const vk::PipelineLayout layout = kernel.binds_buffers ? *kernel.layout : *gpu_.layout;
        const vk::DescriptorSet descriptors =
            kernel.binds_buffers ? checked("binding arrays", [&] { return descriptors_of(kernel, bound); }) : nullptr;
        const std::size_t length = length_of(kernel, iterations);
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

    bool dispatch_as_graph(LaunchSequence& sequence) override {
        if (!sequence.graph) queueing("recording commands", [&] { sequence.graph = recorded(sequence); });
        const auto& launches = *std::static_pointer_cast<RecordedLaunches>(sequence.graph);
        if (!*launches.commands) return false;
        if (recorded_ == commands_per_batch) submit_without_waiting();
        while (!budget_.take_whole(launches.work)) submit_without_waiting();
        open_batch().executeCommands(*launches.commands);
        // A sequence is long enough to be worth a submission, and the device should not idle until the batch is full.
        submit_without_waiting();
        return true;
    }

    std::shared_ptr<RecordedLaunches> recorded(const LaunchSequence& sequence) {
        auto result = std::make_shared<RecordedLaunches>();
        for (const LaunchSequence::Launch& launch : sequence.launches) {
            result->work += budget_.work_of(launch.groups * launch.kernel->source.workgroup,
                                            length_of(*launch.kernel, launch.iterations));
            if (launch.groups > groups_per_row || !budget_.fits_one_submission(result->work)) return result;
        }
        result->pool = {gpu_.device, {{}, gpu_.family}};
        auto& commands = result->commands =
            std::move(vk::raii::CommandBuffers(gpu_.device, {*result->pool, vk::CommandBufferLevel::eSecondary, 1})[0]);
        const vk::CommandBufferInheritanceInfo inherits_nothing;
        commands.begin({vk::CommandBufferUsageFlagBits::eSimultaneousUse, &inherits_nothing});
        for (const LaunchSequence::Launch& launch : sequence.launches) {
            add_barrier(commands);
            commands.bindPipeline(vk::PipelineBindPoint::eCompute,
                                  *static_cast<const VulkanKernel&>(*launch.kernel).pipeline);
            commands.pushConstants<std::byte>(*gpu_.layout, vk::ShaderStageFlagBits::eCompute, 0, launch.arguments);
            commands.dispatch(launch.groups, 1, 1);
        }
        commands.end();
        return result;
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
        const auto [status, ticks] =
            checked(gpu_, "timing kernels", [&] { return marks_.getResults<std::uint64_t>(0, 2, 16, 8, flags); });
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
            if (recorded_ == 0 && current_ == 0) return;
            submit(*fence_);
            wait_for(gpu_, *fence_);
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
        add_barrier(batch);
        return batch;
    }

    void submit_without_waiting() {
        queueing("running kernels", [&] { submit(nullptr); });
    }

    /// The fence also covers all earlier submissions.
    void submit(vk::Fence fence) {
        vk::SubmitInfo submission;
        if (recorded_ > 0) {
            const auto& batch = batches_[current_++];
            recorded_ = 0;
            batch.end();
            submission.setCommandBuffers(*batch);
        }
        budget_.reset();
        const std::scoped_lock lock(gpu_.queue_mutex);
        gpu_.queue.submit(submission, fence);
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
};

}  // namespace

std::unique_ptr<Stream> make_stream(Device& device, Gpu& gpu) {
    return checked(gpu, "making a stream", [&] { return std::make_unique<VulkanStream>(device, gpu); });
}

}  // namespace orrery::vulkan
