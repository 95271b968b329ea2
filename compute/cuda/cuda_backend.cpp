#include "compute/cuda/cuda_backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/cuda/cuda_text.hpp"
#include "compute/cuda/vendor.hpp"

namespace orrery::cuda {
namespace {

class Card {
public:
    explicit Card(int index) { driver().check(driver().device_get(&handle_, index), "finding the card"); }

    [[nodiscard]] int handle() const { return handle_; }
    [[nodiscard]] int architecture() const { return 10 * get(attribute_major) + get(attribute_minor); }

    /// Peak rate, counting a fused multiply-add as two operations.
    [[nodiscard]] double float32_flops() const {
        const bool has_narrow_multiprocessors = architecture() == 60 || (architecture() >= 70 && architecture() <= 80);
        return 2e3 * get(attribute_kilohertz) * get(attribute_multiprocessors) *
               (has_narrow_multiprocessors ? 64 : 128);
    }

    [[nodiscard]] int get(int attribute) const {
        int value = 0;
        driver().check(driver().device_attribute(&value, attribute, handle_), "asking about the card");
        return value;
    }

private:
    int handle_ = 0;
};

/// A context is current for one thread at a time, and any thread may call, so every call makes it current first.
class Context {
public:
    explicit Context(const Card& card) : card_(card.handle()) {
        driver().check(driver().retain_context(&handle_, card_), "opening the card");
    }
    ~Context() { driver().release_context(card_); }
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    void enter(const char* doing) const { check(driver().set_context(handle_), doing); }

    template <class... Parameters, class... Arguments>
    void call(const char* doing, Status (*function)(Parameters...), Arguments... arguments) const {
        enter(doing);
        check(function(arguments...), doing);
    }

    [[nodiscard]] std::string fatal_error() const { return fatal_ == 0 ? "" : driver().describe(fatal_); }

    /// For destructors. A failure here follows one that was reported.
    template <class Resource>
    void release(Status (*function)(Resource), Resource resource) const noexcept {
        if (resource != Resource{} && driver().set_context(handle_) == 0) function(resource);
    }

private:
    // After a kernel's fault or a hardware error every call on the context fails, until the process ends.
    void check(Status status, const char* doing) const {
        if (std::size_t free = 0, total = 0; status != 0 && driver().memory_info(&free, &total) == status)
            fatal_ = status;
        driver().check(status, doing);
    }

    mutable std::atomic<Status> fatal_ = 0;
    int card_;
    Handle handle_ = nullptr;
};

template <class Resource>
class Owned {
public:
    Owned(const Context& context, Status (*release)(Resource)) : context_(context), release_(release) {}
    ~Owned() { context_.release(release_, value); }
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;

    Resource value{};

private:
    const Context& context_;
    Status (*release_)(Resource);
};

struct CudaAllocation : Allocation {
    explicit CudaAllocation(const Context& context) : memory(context, driver().free) {}
    Owned<Address> memory;
};

struct CudaPinnedMemory : PinnedMemory {
    explicit CudaPinnedMemory(const Context& context) : memory(context, driver().free_host) {}
    Owned<void*> memory;
};

class CudaEvent : public Event {
public:
    CudaEvent(const Context& context, Handle stream, unsigned flags)
        : context_(context), event_(context, driver().destroy_event) {
        context_.call("marking a stream", driver().create_event, &event_.value, flags | unsigned{event_without_timing});
        context_.call("marking a stream", driver().record_event, event_.value, stream);
    }

    void wait() const override { context_.call("running kernels", driver().synchronize_event, event_.value); }
    [[nodiscard]] Handle handle() const { return event_.value; }

private:
    const Context& context_;
    Owned<Handle> event_;
};

struct CudaKernel : Kernel {
    explicit CudaKernel(const Context& context) : module(context, driver().unload_module) {}
    Owned<Handle> module;
    Handle function = nullptr;
    unsigned threads = 0, shared_bytes = 0;
};

class CudaStream : public Stream {
public:
    CudaStream(Device& device, const Context& context)
        : Stream(device),
          context_(context),
          stream_(context, driver().destroy_stream),
          copy_stream_(context, driver().destroy_stream),
          marks_{Owned(context, driver().destroy_event), Owned(context, driver().destroy_event)} {
        context_.call("making a stream", driver().create_stream, &stream_.value, unsigned{stream_non_blocking});
    }
    ~CudaStream() override { close(); }

private:
    std::unique_ptr<Allocation> allocate_memory(std::size_t bytes) override {
        auto allocation = std::make_unique<CudaAllocation>(context_);
        context_.call("allocating memory", driver().allocate, &allocation->memory.value, bytes);
        allocation->address = allocation->memory.value;
        return allocation;
    }

    std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
        auto pinned = std::make_unique<CudaPinnedMemory>(context_);
        context_.call("pinning host memory", driver().allocate_host, &pinned->memory.value, bytes);
        pinned->bytes = {static_cast<std::byte*>(pinned->memory.value), bytes};
        return pinned;
    }

    void copy_to_device(const Allocation& to, std::size_t offset, const PinnedMemory& from, std::size_t place,
                        std::size_t bytes) override {
        context_.call("copying to the card", driver().copy_to_device, to.address + offset, &from.bytes[place], bytes,
                      stream_.value);
    }

    void copy_to_host(const Allocation& from, std::size_t offset, const PinnedMemory& to, std::size_t place,
                      std::size_t bytes) override {
        context_.call("copying from the card", driver().copy_to_host, &to.bytes[place], from.address + offset, bytes,
                      stream_.value);
    }

    std::unique_ptr<Event> record_event() override { return std::make_unique<CudaEvent>(context_, stream_.value, 0U); }

    // The thread that waits for this copy sleeps, which leaves its core to the solver.
    std::unique_ptr<Event> copy_in_background(const Allocation& from, const PinnedMemory& to,
                                              std::size_t bytes) override {
        const char* doing = "copying from the card";
        if (copy_stream_.value == nullptr)
            context_.call(doing, driver().create_stream, &copy_stream_.value, unsigned{stream_non_blocking});
        const CudaEvent written(context_, stream_.value, 0U);
        context_.call(doing, driver().wait_for_event, copy_stream_.value, written.handle(), 0U);
        context_.call(doing, driver().copy_to_host, to.bytes.data(), from.address, bytes, copy_stream_.value);
        return std::make_unique<CudaEvent>(context_, copy_stream_.value, event_blocking);
    }

    void dispatch(const Kernel& any_kernel, std::uint32_t groups, std::size_t /*iterations*/, ArgumentBlock& block,
                  std::span<const Buffer> /*bound*/) override {
        const auto& kernel = static_cast<const CudaKernel&>(any_kernel);
        void* parameter = block.data();
        context_.call("launching a kernel", driver().launch, kernel.function, groups, 1U, 1U, kernel.threads, 1U, 1U,
                      kernel.shared_bytes, stream_.value, &parameter, nullptr);
    }

    bool dispatch_as_graph(LaunchSequence& sequence) override {
        if (!sequence.graph) sequence.graph = graph_of(sequence);
        context_.call("launching kernels", driver().launch_graph,
                      std::static_pointer_cast<Owned<Handle>>(sequence.graph)->value, stream_.value);
        return true;
    }

    std::shared_ptr<Owned<Handle>> graph_of(LaunchSequence& sequence) {
        const char* doing = "making a graph";
        Owned<Handle> graph(context_, driver().destroy_graph);
        context_.call(doing, driver().create_graph, &graph.value, 0U);
        Handle node = nullptr;
        for (LaunchSequence::Launch& launch : sequence.launches) {
            const auto& kernel = static_cast<const CudaKernel&>(*launch.kernel);
            void* parameter = launch.arguments.data();
            const KernelNode next{
                kernel.function, {launch.groups, 1, 1}, {kernel.threads, 1, 1}, kernel.shared_bytes, &parameter};
            Handle previous = node;
            context_.call(doing, driver().add_node, &node, graph.value, previous == nullptr ? nullptr : &previous,
                          previous == nullptr ? 0U : 1U, &next);
        }
        auto instance = std::make_shared<Owned<Handle>>(context_, driver().destroy_instance);
        context_.call(doing, driver().instantiate_graph, &instance->value, graph.value, 0U);
        return instance;
    }

    void finish() override { context_.call("running kernels", driver().synchronize, stream_.value); }

    void mark_time(std::uint32_t mark) override {
        Handle& event = marks_.at(mark).value;
        if (event == nullptr) context_.call("timing kernels", driver().create_event, &event, 0U);
        context_.call("timing kernels", driver().record_event, event, stream_.value);
    }

    double seconds_between_marks() override {
        float milliseconds = 0;
        context_.call("timing kernels", driver().milliseconds_between, &milliseconds, marks_[0].value, marks_[1].value);
        return milliseconds / 1e3;
    }

    VendorCalls& vendor() {
        context_.enter("calling the vendor's library");
        return vendor_ ? *vendor_ : vendor_.emplace(stream_.value);
    }

    void vendor_transform(const Buffer& values, const Lines& lines, bool inverse) override {
        vendor().transform(values.address(), lines, inverse);
    }

    void vendor_product(const Buffer& to, const Buffer& from, const Buffer& matrix, const Blocks& blocks) override {
        vendor().multiply(to.address(), from.address(), matrix.address(), blocks);
    }

    const Context& context_;
    Owned<Handle> stream_, copy_stream_;
    std::array<Owned<Handle>, 2> marks_;
    std::optional<VendorCalls> vendor_;  ///< Destroyed first, after `close` has made the context current.
};

DeviceLimits limits_of(const Card& card, const DeviceInfo& info) {
    return {.shared_bytes = static_cast<std::size_t>(card.get(attribute_shared_bytes)),
            .workgroup = static_cast<std::size_t>(card.get(attribute_block_threads)),
            .buffer_bytes = std::min(info.memory_bytes, std::size_t{8} << 31U),  // Kernels count in 32 bits.
            .multiprocessors = static_cast<std::size_t>(card.get(attribute_multiprocessors)),
            .loop_iterations = 1'000'000,
            .subgroup = warp_size};
}

class CudaDevice : public Device {
public:
    CudaDevice(const DeviceInfo& info, const Card& card)
        : Device(info, limits_of(card, info)),
          architecture_(card.architecture()),
          compiler_(find_compiler(driver().version, architecture_)),
          context_(card) {}
    ~CudaDevice() override { close(); }

    std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(*this, context_); }

    [[nodiscard]] bool has_library(std::string_view name) const override { return has_vendor_library(name); }
    [[nodiscard]] std::string fatal_error() const override { return context_.fatal_error(); }
    void wait_for_all_streams() override { context_.call("waiting for the card", driver().synchronize_context); }

private:
    std::size_t unallocated_memory() override {
        std::size_t free = 0, total = 0;
        context_.call("asking for free memory", driver().memory_info, &free, &total);
        return free;
    }

    [[nodiscard]] std::string translate(const KernelSource& source, const Signature& signature) const override {
        return to_cuda(source, signature);
    }

    [[nodiscard]] std::string compiler_identity() const override {
        return fmt::format("{} sm_{} {}", info().name, architecture_, info().driver);
    }

    std::string compile(const std::string& text) override { return compiler_.binary_of(text, architecture_); }

    std::shared_ptr<Kernel> load(const std::string& binary, const KernelSource& source) override {
        auto kernel = std::make_shared<CudaKernel>(context_);
        kernel->threads = static_cast<unsigned>(source.workgroup);
        kernel->shared_bytes = static_cast<unsigned>(source.shared_bytes());
        const char* doing = "loading a kernel";
        context_.call(doing, driver().load_module, &kernel->module.value, binary.data());
        context_.call(doing, driver().get_function, &kernel->function, kernel->module.value,
                      entry_name(source).c_str());
        context_.call(doing, driver().set_function_attribute, kernel->function, function_shared_bytes,
                      static_cast<int>(kernel->shared_bytes));
        return kernel;
    }

    int architecture_;
    Compiler compiler_;
    Context context_;
};

DeviceInfo describe(int index) {
    DeviceInfo info{.backend = "cuda", .index = index, .float64 = true, .vendor = nvidia_vendor};
    try {
        const Card card(index);
        std::array<char, 256> name{};
        driver().check(driver().device_name(name.data(), name.size() - 1, card.handle()), "asking about the card");
        driver().check(driver().device_memory(&info.memory_bytes, card.handle()), "asking about the card");
        info.name = name.data();
        info.integrated = card.get(attribute_integrated) != 0;
        info.float64_slowdown = std::max(card.get(attribute_float64_slowdown), 1);
        info.float64_flops = card.float32_flops() / info.float64_slowdown;
        if (std::array<unsigned char, 16> uuid{}; driver().device_uuid(uuid.data(), card.handle()) == 0)
            info.uuid = fmt::format("{:02x}", fmt::join(uuid, ""));
        const auto release = [](int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); };
        const Compiler compiler = find_compiler(driver().version, card.architecture());
        info.driver = "CUDA " + release(driver().version);
        if (compiler.problem.empty()) info.driver += ", NVRTC " + release(compiler.version);
        info.reason = compiler.problem;
    } catch (const DeviceError& error) {
        info.reason = std::string(error.what()) + ". Check `nvidia-smi`";
    }
    info.usable = info.reason.empty();
    return info;
}

}  // namespace

std::vector<DeviceInfo> find_devices() {
    int count = 0;
    std::string problem = driver().problem;
    if (problem.empty() && (driver().device_count(&count) != 0 || count == 0)) {
        problem = "the NVIDIA driver lists no card. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
    }
    if (!problem.empty()) return {{.backend = "cuda", .reason = problem, .present = false}};
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) devices.push_back(describe(index));
    return devices;
}

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
    return std::make_unique<CudaDevice>(info, Card(info.index));
}

}  // namespace orrery::cuda
