#include "compute/device/device.hpp"

#include <future>
#include <optional>
#include <system_error>
#include <utility>

#include "compute/base/error.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

// A cache file is the hash of a binary followed by the binary, so that a damaged one never reaches a driver.
// A cache that cannot be read or written costs time only.

std::optional<std::string> read_cached(const std::filesystem::path& path) {
    constexpr std::size_t hash_length = 64;
    try {
        const std::string stored = read_file(path);
        std::string binary = stored.substr(std::min(hash_length, stored.size()));
        if (stored.starts_with(sha256(binary))) return binary;
        return std::nullopt;
    } catch (const std::system_error&) {
        return std::nullopt;
    }
}

void write_cached(const std::filesystem::path& path, const std::string& binary) {
    try {
        std::filesystem::create_directories(path.parent_path());
        write_file_atomically(path, {sha256(binary), binary});
    } catch (const std::system_error&) {
        return;
    }
}

thread_local double kernel_seconds = 0;

}  // namespace

double seconds_spent_on_kernels() {
    return kernel_seconds;
}

Device::Device(DeviceInfo info, DeviceLimits limits) : info_(std::move(info)), limits_(limits) {}

Device::~Device() = default;

void Device::close() {
    idle_.clear();
    kernels_.clear();
}

std::shared_ptr<Stream> Device::lend_stream() {
    std::unique_ptr<Stream> stream;
    if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
        stream = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!stream) stream = make_stream();
    stream->begin_loan();
    return {stream.release(), [this](Stream* lent) { take_back(std::unique_ptr<Stream>(lent)); }};
}

void Device::take_back(std::unique_ptr<Stream> stream) noexcept {
    try {
        stream->end_loan();
        const std::scoped_lock lock(idle_mutex_);
        idle_.push_back(std::move(stream));
    } catch (const std::exception&) {
        return;  // A stream that has failed is not lent again.
    }
}

void Device::empty_pools() {
    ++totals.pools_emptied;
    const std::scoped_lock lock(idle_mutex_);
    idle_.clear();
}

std::size_t Device::free_memory() {
    const std::size_t used = totals.bytes_used, held = totals.bytes_held;
    return std::min(unallocated_memory() + held - std::min(used, held), info_.memory_bytes);
}

std::shared_ptr<const Kernel> Device::kernel(const KernelSource& source) {
    const Stopwatch clock;
    Signature signature(source.text);
    const std::string text = translate(source, signature);
    const std::string key = sha256(compiler_identity() + '\n' + text);

    std::unique_lock lock(mutex_);
    compiled_.wait(lock, [&] { return !compiling_.contains(key); });
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
    const auto path = cache_folder() / "kernels" / key;
    auto binary = read_cached(path);
    ++(binary ? totals.kernels_from_disk : totals.kernels_compiled);
    if (!binary) {
        compiling_.insert(key);
        lock.unlock();
        auto compiled = std::async(std::launch::deferred, [&] { return compile(text); });
        compiled.wait();  // A failure is rethrown only after waiting threads are released.
        lock.lock();
        compiling_.erase(key);
        compiled_.notify_all();
        binary = compiled.get();
        write_cached(path, *binary);
    }
    const auto kernel = load(*binary, source);
    kernel->source = source;
    kernel->signature = std::move(signature);

    // Otherwise a long editing session would keep every kernel that it ever ran.
    constexpr std::size_t max_kept = 512;
    if (kernels_.size() >= max_kept)
        std::erase_if(kernels_, [](const auto& kept) { return kept.second.use_count() == 1; });
    kernel_seconds += clock.seconds();
    return kernels_[key] = kernel;
}

std::vector<std::shared_ptr<const Kernel>> Device::kernels(std::span<const KernelSource> sources) {
    const Stopwatch clock;
    std::vector<std::shared_ptr<const Kernel>> all(sources.size());
    // Not in `parallel_for`, which flushes denormals: a compiler computes with the kernel's constants.
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> workers;
    while (workers.size() < std::min(cpu::thread_count(), sources.size())) {
        workers.push_back(std::async(std::launch::async, [&] {
            for (std::size_t k = next++; k < sources.size(); k = next++) all[k] = kernel(sources[k]);
        }));
    }
    for (auto& worker : workers) worker.get();
    kernel_seconds += clock.seconds();
    return all;
}

std::vector<std::shared_ptr<const Kernel>> Device::loaded_kernels() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<const Kernel>> all;
    for (const auto& [key, kernel] : kernels_) all.push_back(kernel);
    return all;
}

void Device::add_kernel_time(const std::string& name, double seconds) {
    const std::scoped_lock lock(mutex_);
    KernelTime& total = kernel_times_[name];
    ++total.launches;
    total.seconds += seconds;
}

std::map<std::string, KernelTime> Device::take_kernel_times() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(kernel_times_, {});
}

}  // namespace orrery
