#include "compute/device/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery {

void Buffer::require_range(std::size_t offset, std::size_t bytes) const {
    if (offset + bytes > bytes_) throw std::logic_error("a copy reaches past the end of a buffer");
}

Buffer Stream::allocate(std::size_t bytes) {
    if (bytes > device_.limits().buffer_bytes) {
        throw DeviceMemoryError(fmt::format("{} cannot allocate a single buffer of {}", device_.info().label(),
                                            format_bytes(static_cast<double>(bytes))));
    }
    const auto size = round_up<std::size_t>(std::max<std::size_t>(bytes, 1), uses_pool_ ? 16 : 1);
    std::unique_ptr<Allocation> memory;
    if (uses_pool_ && pool_.contains(size)) {
        memory = std::move(pool_.extract(size).mapped());
    } else {
        try {
            memory = allocate_memory(size);
        } catch (const DeviceMemoryError&) {
            device_.empty_pools();
            empty_pool();
            memory = allocate_memory(size);
        }
        memory->bytes = size;
        counters_.bytes_held += size;
        device_.totals.bytes_held += size;
    }
    memory->loan = loan_;
    device_.totals.bytes_used += size;
    counters_.bytes_used += size;
    counters_.peak_bytes = std::max(counters_.peak_bytes, counters_.bytes_used);
    const auto give_back = [this](Allocation* returned) {
        counters_.bytes_used -= returned->bytes;
        device_.totals.bytes_used -= returned->bytes;
        pool_.emplace(returned->bytes, returned);
    };
    return {std::shared_ptr<Allocation>(memory.release(), give_back), bytes};
}

Buffer Stream::allocate_from(std::span<const std::byte> contents) {
    Buffer buffer = allocate(contents.size());
    upload(buffer, 0, contents);
    return buffer;
}

void Stream::empty_pool() {
    wait();
    settle_readbacks(SIZE_MAX);
    trim_pool(SIZE_MAX);
}

void Stream::trim_pool(std::size_t loan) {
    std::erase_if(pool_, [&](const auto& pooled) {
        if (pooled.second->loan >= loan) return false;
        counters_.bytes_held -= pooled.first;
        device_.totals.bytes_held -= pooled.first;
        return true;
    });
}

void Stream::begin_loan() {
    is_timing_ = false;
    times_kernels_ = environment("ORRERY_TIME_KERNELS") == "1";
    uses_pool_ = environment("ORRERY_DEVICE_POOL") != "0";
}

void Stream::end_loan() {
    wait();
    settle_readbacks(loan_);
    trim_pool(loan_++);
    counters_ = {.bytes_used = counters_.bytes_used, .bytes_held = counters_.bytes_held};
}

void Stream::launch(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                    const std::vector<KernelArgument>& arguments, std::size_t iterations) {
    if (device_.limits().truncates_loops && iterations > device_.limits().loop_iterations) {
        throw DeviceError(fmt::format(
            "the problem needs {} loop iterations in one thread, and the software driver of {} allows {}. Use a real "
            "GPU, or --backend cpu",
            iterations, device_.info().label(), device_.limits().loop_iterations));
    }
    const Signature& signature = kernel->signature;
    if (arguments.size() != signature.parameters.size())
        throw std::logic_error("a launch has the wrong number of arguments");
    ArgumentBlock block{};
    std::vector<Buffer> bound;
    const auto put = [&](std::size_t offset, auto value) { std::memcpy(&block[offset], &value, sizeof value); };
    const auto put_count = [&](std::size_t offset, std::size_t value) {
        if (!std::in_range<std::uint32_t>(value))
            throw DeviceError("the problem has more than 2^32 items in one launch");
        put(offset, static_cast<std::uint32_t>(value));
    };
    for (const auto& parameter : signature.parameters) {
        const auto given = std::ranges::find(arguments, parameter.name, &KernelArgument::name);
        if (given == arguments.end() || std::holds_alternative<Buffer>(given->value) != parameter.is_buffer()) {
            throw std::logic_error("a launch lacks " + parameter.type + " " + parameter.name);
        }
        if (parameter.is_buffer()) {
            put(parameter.offset, std::get<Buffer>(given->value).address());
            if (kernel->binds_buffers) bound.push_back(std::get<Buffer>(given->value));
        } else {
            put_count(parameter.offset, std::get<std::size_t>(given->value));
        }
    }
    if (groups == 0) return;
    if (!std::in_range<std::int32_t>(groups))
        throw DeviceError("the problem has more than 2^31 workgroups in one launch");

    LaunchSequence::Launch launch{kernel, static_cast<std::uint32_t>(groups), iterations, block};
    if (recording_) {
        recording_->launches.push_back(std::move(launch));
    } else {
        enqueue(std::move(launch), bound);
    }
}

void Stream::enqueue(LaunchSequence::Launch launch, std::span<const Buffer> bound) {
    const auto work = [&] {
        in_flight_.push_back(launch.kernel);
        dispatch(*launch.kernel, launch.groups, launch.iterations, launch.arguments, bound);
    };
    if (times_kernels_ && !is_timing_) {
        device_.add_kernel_time(launch.kernel->source.name, time(work));
    } else {
        work();
    }
    ++counters_.launches;
    if (in_flight_.size() >= max_in_flight) wait();
}

std::shared_ptr<LaunchSequence> Stream::record(const std::function<void()>& work) {
    recording_ = std::make_shared<LaunchSequence>();
    try {
        work();
    } catch (...) {
        recording_.reset();
        throw;
    }
    return std::exchange(recording_, nullptr);
}

void Stream::replay(const std::shared_ptr<LaunchSequence>& sequence) {
    if (times_kernels_ || !dispatch_as_graph(*sequence)) {
        for (const LaunchSequence::Launch& launch : sequence->launches) enqueue(launch, {});
        return;
    }
    in_flight_.push_back(sequence);
    counters_.launches += sequence->launches.size();
    if (in_flight_.size() >= max_in_flight) wait();
}

void Stream::launch_in_parts(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                             std::vector<KernelArgument> arguments, const ThreadLoop& loop) {
    const std::size_t at_once = device_.limits().items_per_launch(loop.iterations_per_item);
    arguments.insert(arguments.begin(), {{"first"}, {"end"}});
    for (std::size_t first = 0; first == 0 || (first < loop.items && (!loop.goes_on || loop.goes_on()));
         first += at_once) {
        const std::size_t end = std::min(first + at_once, loop.items);
        arguments[0].value = first;
        arguments[1].value = end;
        launch(kernel, groups, arguments, (end - first) * loop.iterations_per_item);
    }
}

void Stream::transform_by_vendor(const Buffer& values, const Lines& lines, bool inverse) {
    values.require_range(0, lines.blocks * lines.length * lines.stride * 2 * real_bytes(lines.precision));
    vendor_transform(values, lines, inverse);
    ++counters_.vendor_calls;
}

void Stream::multiply_by_vendor(const Buffer& to, const Buffer& from, const Buffer& matrix, const Blocks& blocks) {
    for (const Buffer* buffer : {&to, &from})
        buffer->require_range(0, blocks.blocks * blocks.size * blocks.width * real_bytes(blocks.precision));
    vendor_product(to, from, matrix, blocks);
    ++counters_.vendor_calls;
}

void Stream::vendor_transform(const Buffer& /*values*/, const Lines& /*lines*/, bool /*inverse*/) {
    throw DeviceError(device_.info().label() + " has no vendor FFT library");
}

void Stream::vendor_product(const Buffer& /*to*/, const Buffer& /*from*/, const Buffer& /*matrix*/,
                            const Blocks& /*blocks*/) {
    throw DeviceError(device_.info().label() + " has no vendor matrix library");
}

double Stream::time(const std::function<void()>& work) {
    mark_time(0);
    is_timing_ = true;
    work();
    is_timing_ = false;
    mark_time(1);
    wait();
    return seconds_between_marks();
}

void Stream::wait() {
    finish();
    in_flight_.clear();
    staging_used_ = 0;
    other_half_copied_.reset();
    ++counters_.waits;
    const std::size_t asked = device_.totals.pools_emptied;
    if (std::exchange(pools_emptied_, asked) != asked || !uses_pool_) trim_pool(SIZE_MAX);
}

void Stream::close() noexcept {
    try {
        finish();
        settle_readbacks(SIZE_MAX);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the run has reported it, or has no more use for the
                                    // device.
    }
    in_flight_.clear();
    readbacks_.clear();
    other_half_copied_.reset();
    staging_.reset();
    trim_pool(SIZE_MAX);
}

}  // namespace orrery
