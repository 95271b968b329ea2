#include "compute/vulkan/vulkan_backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "compute/device/stream.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"
#include "compute/visibility.hpp"
#include "compute/vulkan/glsl.hpp"
#include "compute/vulkan/vulkan_device.hpp"

namespace orrery::vulkan {
namespace {

constexpr const char* no_driver =
    "no Vulkan driver found a device. Install the GPU maker's driver (Debian: mesa-vulkan-drivers, or "
    "nvidia-vulkan-icd)";

bool has_extension(const std::vector<vk::ExtensionProperties>& extensions, std::string_view name) {
    return std::ranges::any_of(extensions,
                               [&](const auto& extension) { return name == extension.extensionName.data(); });
}

struct Loader {
    Loader() {
        const std::string chosen = environment("ORRERY_VULKAN_LIBRARY");
        SharedLibrary library(chosen.empty() ? "libvulkan.so.1" : chosen);
        const auto entry = library.find<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
        if (entry == nullptr) {
            problem = "no Vulkan loader (" + (library ? chosen + " is not a Vulkan loader" : library.error()) +
                      "). Install it (Debian: libvulkan1), or name it in ORRERY_VULKAN_LIBRARY";
            return;
        }
        try {
            context.emplace(entry);
            const vk::ApplicationInfo application("Orrery", 1, nullptr, 0, VK_API_VERSION_1_2);
            vk::InstanceCreateInfo request({}, &application);
            const char* portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;  // For MoltenVK.
            if (has_extension(context->enumerateInstanceExtensionProperties(), portability)) {
                request.setFlags(vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR)
                    .setPEnabledExtensionNames(portability);
            }
            instance = vk::raii::Instance(*context, request);
            devices = instance.enumeratePhysicalDevices();
        } catch (const vk::SystemError&) {
            devices.clear();
        }
        if (devices.empty()) problem = no_driver;
    }

    std::string problem;
    std::optional<vk::raii::Context> context;
    vk::raii::Instance instance = nullptr;
    std::vector<vk::raii::PhysicalDevice> devices;
};

/// Never destroyed: at exit the drivers' own handlers may have run first.
const Loader& loader() {
    static const auto* const opened = new Loader;
    return *opened;
}

/// Prefers a queue family without graphics, so that a long kernel does not block the desktop.
std::optional<std::uint32_t> compute_family(const vk::raii::PhysicalDevice& physical) {
    const auto families = physical.getQueueFamilyProperties();
    std::optional<std::uint32_t> with_graphics;
    for (std::uint32_t family = 0; family < families.size(); ++family) {
        if (!(families[family].queueFlags & vk::QueueFlagBits::eCompute)) continue;
        if (!(families[family].queueFlags & vk::QueueFlagBits::eGraphics)) return family;
        if (!with_graphics) with_graphics = family;
    }
    return with_graphics;
}

template <class Properties>
Properties properties_of(const vk::raii::PhysicalDevice& physical) {
    return physical.getProperties2<vk::PhysicalDeviceProperties2, Properties>().template get<Properties>();
}

std::uint32_t largest_local_heap(const vk::PhysicalDeviceMemoryProperties& memory) {
    const auto heaps = std::span(memory.memoryHeaps.data(), memory.memoryHeapCount);
    const auto local_size = [](const vk::MemoryHeap& heap) {
        return heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal ? heap.size : 0;
    };
    return static_cast<std::uint32_t>(std::ranges::max_element(heaps, {}, local_size) - heaps.begin());
}

DeviceInfo describe(const vk::raii::PhysicalDevice& physical, int index) {
    const auto properties = physical.getProperties();
    const auto memory = physical.getMemoryProperties();
    DeviceInfo info{.backend = "vulkan",
                    .index = index,
                    .name = properties.deviceName.data(),
                    .software = properties.deviceType == vk::PhysicalDeviceType::eCpu,
                    .integrated = properties.deviceType == vk::PhysicalDeviceType::eIntegratedGpu,
                    .float64 = physical.getFeatures().shaderFloat64 == VK_TRUE,
                    .memory_bytes = memory.memoryHeaps[largest_local_heap(memory)].size,
                    .vendor = properties.vendorID};
    using Features = vk::PhysicalDeviceVulkan12Features;
    info.usable =
        properties.apiVersion >= VK_API_VERSION_1_2 && compute_family(physical) &&
        physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().get<Features>().bufferDeviceAddress == VK_TRUE;
    if (!info.usable) {
        info.reason = "its driver lacks Vulkan 1.2 with buffer addresses. Update the driver";
        return info;
    }
    const auto driver = properties_of<vk::PhysicalDeviceDriverProperties>(physical);
    info.driver = std::string(driver.driverName.data()) + " " + driver.driverInfo.data();
    const auto uuid = properties_of<vk::PhysicalDeviceIDProperties>(physical).deviceUUID;
    if (std::ranges::any_of(uuid, std::identity())) info.uuid = fmt::format("{:02x}", fmt::join(uuid, ""));
    if (has_extension(physical.enumerateDeviceExtensionProperties(), VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
        const auto bus = properties_of<vk::PhysicalDevicePCIBusInfoPropertiesEXT>(physical);
        info.pci_address = pci_address(bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
    }
    return info;
}

bool has_long_atomics(const vk::raii::PhysicalDevice& physical) {
    using Features = vk::PhysicalDeviceVulkan12Features;
    return physical.getFeatures().shaderInt64 == VK_TRUE &&
           physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().get<Features>().shaderBufferInt64Atomics ==
               VK_TRUE;
}

using SubgroupControl = vk::PhysicalDeviceSubgroupSizeControlProperties;

/// Kernels number their threads by subgroups, which needs those to be full and of a known size.
std::uint32_t subgroup_size(const vk::raii::PhysicalDevice& physical) {
    using Features = vk::PhysicalDeviceSubgroupSizeControlFeatures;
    if (!has_extension(physical.enumerateDeviceExtensionProperties(), VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
        return 0;
    const auto features = physical.getFeatures2<vk::PhysicalDeviceFeatures2, Features>().get<Features>();
    const auto control = properties_of<SubgroupControl>(physical);
    const auto subgroups = properties_of<vk::PhysicalDeviceSubgroupProperties>(physical);
    const bool is_offered = features.computeFullSubgroups == VK_TRUE && features.subgroupSizeControl == VK_TRUE &&
                            (control.requiredSubgroupSizeStages & vk::ShaderStageFlagBits::eCompute) &&
                            (subgroups.supportedOperations & vk::SubgroupFeatureFlagBits::eShuffle);
    return is_offered ? std::clamp(32U, control.minSubgroupSize, control.maxSubgroupSize) : 0;
}

DeviceLimits limits_of(const vk::raii::PhysicalDevice& physical, const DeviceInfo& info) {
    const auto limits = physical.getProperties().limits;
    const std::size_t largest =
        properties_of<vk::PhysicalDeviceMaintenance3Properties>(physical).maxMemoryAllocationSize;
    return {.shared_bytes = limits.maxComputeSharedMemorySize,
            .workgroup = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
            // Some drivers scale an index to bytes in 32 signed bits.
            .buffer_bytes = std::min(largest, std::size_t{1} << 31U),
            .multiprocessors = info.software ? 1U : (info.integrated ? 16U : 128U),
            .loop_iterations = info.software ? 30'000U : 200'000U,
            .truncates_loops = info.software,
            .long_atomics = has_long_atomics(physical),
            .subgroup = subgroup_size(physical)};
}

FloatSupport float_support_of(const vk::raii::PhysicalDevice& physical, const DeviceInfo& info) {
    const auto controls = properties_of<vk::PhysicalDeviceFloatControlsProperties>(physical);
    const auto widths = [&](vk::Bool32 for_float32, vk::Bool32 for_float64) {
        std::vector<unsigned> offered;
        if (for_float32 == VK_TRUE) offered.push_back(32);
        if (for_float64 == VK_TRUE && info.float64) offered.push_back(64);
        return offered;
    };
    // NVIDIA's cards round to nearest by default. Requesting it halves driver 580's float64 rate and miscompiles some
    // kernels.
    const vk::Bool32 asks_for_rounding = info.vendor == nvidia_vendor ? VK_FALSE : VK_TRUE;
    return {.float64 = info.float64,
            .divides_exactly = info.software,
            .preserves_special_values =
                widths(controls.shaderSignedZeroInfNanPreserveFloat32, controls.shaderSignedZeroInfNanPreserveFloat64),
            .rounds_to_nearest = widths(controls.shaderRoundingModeRTEFloat32 & asks_for_rounding,
                                        controls.shaderRoundingModeRTEFloat64 & asks_for_rounding)};
}

Gpu open_gpu(const vk::raii::PhysicalDevice& physical, const DeviceInfo& info) {
    const std::uint32_t family = compute_family(physical).value_or(0);
    const float priority = 1;
    const vk::DeviceQueueCreateInfo queue({}, family, 1, &priority);
    const vk::Bool32 longs = has_long_atomics(physical) ? VK_TRUE : VK_FALSE;
    // Robust access bounds descriptors only, and so only users' kernels.
    const auto features = vk::PhysicalDeviceFeatures()
                              .setRobustBufferAccess(physical.getFeatures().robustBufferAccess)
                              .setShaderInt64(longs)
                              .setShaderFloat64(info.float64 ? VK_TRUE : VK_FALSE);
    auto later_features =
        vk::PhysicalDeviceVulkan12Features().setBufferDeviceAddress(VK_TRUE).setShaderBufferInt64Atomics(longs);
    std::vector<const char*> extensions{"VK_KHR_portability_subset", VK_EXT_MEMORY_BUDGET_EXTENSION_NAME};
    const auto offered = physical.enumerateDeviceExtensionProperties();
    std::erase_if(extensions, [&](const char* name) { return !has_extension(offered, name); });
    vk::PhysicalDeviceSubgroupSizeControlFeatures full_subgroups(VK_TRUE, VK_TRUE);
    if (subgroup_size(physical) > 0) {
        extensions.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
        later_features.setPNext(&full_subgroups);
    }

    vk::raii::Device device(physical, vk::DeviceCreateInfo({}, queue, {}, extensions, &features, &later_features));
    vk::raii::Queue first_queue(device, family, 0);
    const vk::PushConstantRange arguments(vk::ShaderStageFlagBits::eCompute, 0, Signature::most_bytes);
    vk::raii::PipelineLayout layout(device, vk::PipelineLayoutCreateInfo({}, {}, arguments));
    return {physical, family, std::move(device), std::move(first_queue), std::move(layout), {}, false};
}

class VulkanDevice : public Device {
public:
    VulkanDevice(const DeviceInfo& info, const vk::raii::PhysicalDevice& physical)
        : Device(info, limits_of(physical, info)),
          floats_(float_support_of(physical, info)),
          gpu_(open_gpu(physical, info)) {}
    ~VulkanDevice() override { close(); }

    std::unique_ptr<Stream> make_stream() override { return vulkan::make_stream(*this, gpu_); }
    [[nodiscard]] std::string fatal_error() const override { return gpu_.is_lost ? "the device was lost" : ""; }

private:
    std::size_t unallocated_memory() override {
        const auto offered =
            checked("asking for free memory", [&] { return gpu_.physical.enumerateDeviceExtensionProperties(); });
        if (!has_extension(offered, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return info().memory_bytes;
        using Budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT;
        const auto budget =
            gpu_.physical.getMemoryProperties2<vk::PhysicalDeviceMemoryProperties2, Budget>().get<Budget>();
        const std::uint32_t heap = largest_local_heap(gpu_.physical.getMemoryProperties());
        return budget.heapBudget[heap] - std::min(budget.heapBudget[heap], budget.heapUsage[heap]);
    }

    [[nodiscard]] std::string translate(const KernelSource& source, const Signature& signature) const override {
        return to_glsl(source, signature, floats_, subgroup_for(source));
    }

    /// A required size also limits the number of subgroups in a workgroup.
    [[nodiscard]] std::uint32_t subgroup_for(const KernelSource& source) const {
        const std::size_t size = limits().subgroup;
        const bool is_used =
            source.uses_subgroups(size) &&
            source.workgroup <= size * properties_of<SubgroupControl>(gpu_.physical).maxComputeWorkgroupSubgroups;
        return is_used ? static_cast<std::uint32_t>(size) : 0;
    }

    // The driver caches its own compilation of the SPIR-V.
    [[nodiscard]] std::string compiler_identity() const override {
        return fmt::format("{}, modes {} and {}", glslang_version(), fmt::join(floats_.preserves_special_values, "+"),
                           fmt::join(floats_.rounds_to_nearest, "+"));
    }

    std::string compile(const std::string& text) override { return to_spirv(text, floats_); }

    std::shared_ptr<Kernel> load(const std::string& binary, const KernelSource& source) override {
        std::vector<std::uint32_t> words(binary.size() / sizeof(std::uint32_t));
        std::memcpy(words.data(), binary.data(), binary.size());
        return checked(gpu_, "loading a kernel", [&] {
            auto kernel = std::make_shared<VulkanKernel>();
            if (!source.user.text.empty()) lay_out_bindings(*kernel, words, source.user.arrays.size() + 1);
            const vk::raii::ShaderModule module(gpu_.device, vk::ShaderModuleCreateInfo({}, words));
            vk::PipelineShaderStageCreateInfo stage({}, vk::ShaderStageFlagBits::eCompute, *module, "main");
            const vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups(subgroup_for(source));
            if (subgroups.requiredSubgroupSize > 0)
                stage.setFlags(vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups).setPNext(&subgroups);
            kernel->pipeline = vk::raii::Pipeline(
                gpu_.device, nullptr,
                vk::ComputePipelineCreateInfo(vk::PipelineCreateFlagBits::eDispatchBase, stage,
                                              kernel->binds_buffers ? *kernel->layout : *gpu_.layout));
            return kernel;
        });
    }

    void lay_out_bindings(VulkanKernel& kernel, std::span<const std::uint32_t> spirv, std::size_t buffers) const {
        require_only_given_buffers(spirv, buffers);
        if (gpu_.physical.getFeatures().robustBufferAccess != VK_TRUE)
            throw DeviceError("the device lacks robust buffer access, which custom kernels need");
        if (buffers > gpu_.physical.getProperties().limits.maxPerStageDescriptorStorageBuffers)
            throw DeviceError("the device cannot bind this many arrays");
        std::vector<vk::DescriptorSetLayoutBinding> bindings;
        for (std::uint32_t k = 0; k < buffers; ++k)
            bindings.emplace_back(k, vk::DescriptorType::eStorageBuffer, 1, vk::ShaderStageFlagBits::eCompute);
        const vk::PushConstantRange arguments(vk::ShaderStageFlagBits::eCompute, 0, Signature::most_bytes);
        kernel.binds_buffers = true;
        kernel.bindings = {gpu_.device, vk::DescriptorSetLayoutCreateInfo({}, bindings)};
        kernel.layout = {gpu_.device, vk::PipelineLayoutCreateInfo({}, *kernel.bindings, arguments)};
    }

    FloatSupport floats_;
    Gpu gpu_;
};

}  // namespace

std::vector<DeviceInfo> find_devices() {
    if (!loader().problem.empty()) return {{.backend = "vulkan", .reason = loader().problem, .present = false}};
    std::vector<DeviceInfo> devices;
    for (const auto& physical : loader().devices)
        devices.push_back(describe(physical, static_cast<int>(devices.size())));
    return devices;
}

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
    return checked("opening the device", [&] {
        return std::make_unique<VulkanDevice>(info, loader().devices.at(static_cast<std::size_t>(info.index)));
    });
}

}  // namespace orrery::vulkan
