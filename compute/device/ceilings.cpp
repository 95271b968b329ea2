#include "compute/device/ceilings.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "compute/base/stopwatch.hpp"
#include "compute/device/stream.hpp"

namespace orrery {
namespace {

constexpr std::size_t workgroup = 256;

/// The best `size / seconds_for(size)` of a few runs. The size doubles until a run takes 10 ms or it reaches `most`.
double best_rate(std::size_t size, std::size_t most, const std::function<double(std::size_t)>& seconds_for) {
    seconds_for(size);  // Some drivers compile at the first launch.
    while (seconds_for(size) < 0.01 && 2 * size <= most) size *= 2;
    double least = HUGE_VAL;
    for (int run = 0; run < 5; ++run) least = std::min(least, seconds_for(size));
    return static_cast<double>(size) / least;
}

double host_seconds(Stream& stream, const std::function<void()>& work) {
    const Stopwatch clock;
    work();
    stream.wait();
    return clock.seconds();
}

std::shared_ptr<const Kernel> kernel_of(Stream& stream, const std::string& name, Precision precision) {
    KernelSource source{.precision = precision, .workgroup = workgroup};
    return stream.device().kernel(source.include("compute/device/kernels/" + name + ".kernel"));
}

double flops(Stream& stream, Precision precision) {
    constexpr std::size_t rounds = 256, operations_per_thread = rounds * 128, max_groups = std::size_t{1} << 16U;
    const auto kernel = kernel_of(stream, "multiply_add", precision);
    return workgroup * operations_per_thread * best_rate(1, max_groups, [&](std::size_t groups) {
               const Buffer numbers = stream.allocate((2 + groups * workgroup) * real_bytes(precision));
               stream.upload(numbers, 0, rounded_to(precision, std::array{-0.99, 0.3}));
               return stream.time(
                   [&] { stream.launch(kernel, groups, {{"numbers", numbers}, {"rounds", rounds}}, 4 * rounds); });
           });
}

void measure_transfers(Stream& stream, Ceilings& found) {
    const Device& device = stream.device();
    const Precision precision = device.info().float64 ? Precision::float64 : Precision::float32;
    const std::size_t bytes_per_group = 4 * workgroup * 2 * real_bytes(precision);
    // Random numbers, since some cards move zeros faster.
    std::vector<std::uint32_t> words(std::size_t{1} << 24U);
    std::ranges::generate(words, std::minstd_rand());  // NOLINT(bugprone-random-generator-seed): any will do.
    const auto host = std::as_writable_bytes(std::span(words));

    const auto kernel = kernel_of(stream, "copy", precision);
    const std::size_t most =
        std::min({device.info().memory_bytes / 16, device.limits().buffer_bytes, 16 * host.size()});
    found.copy_bytes_per_second =
        2 * best_rate(bytes_per_group, most, [&](std::size_t bytes) {
            const Buffer from = stream.allocate(bytes), to = stream.allocate(bytes);
            stream.upload(from, 0, host.first(std::min(bytes, host.size())));
            return stream.time([&] { stream.launch(kernel, bytes / bytes_per_group, {{"to", to}, {"from", from}}); });
        });
    stream.empty_pool();

    const Buffer buffer = stream.allocate(std::min(host.size(), most));
    found.upload_bytes_per_second = best_rate(bytes_per_group, buffer.size(), [&](std::size_t bytes) {
        return host_seconds(stream, [&] { stream.upload(buffer, 0, host.first(bytes)); });
    });
    found.download_bytes_per_second = best_rate(bytes_per_group, buffer.size(), [&](std::size_t bytes) {
        return host_seconds(stream, [&] { stream.download(buffer, 0, host.first(bytes)); });
    });
}

void measure_latencies(Stream& stream, Ceilings& found) {
    const auto kernel = stream.device().kernel(
        {.text = "\nKERNEL(uint unused) {}\n", .name = "empty", .precision = Precision::float32, .workgroup = 32});
    const auto seconds_each = [&](bool waits) {
        return 1 / best_rate(1, 4096, [&](std::size_t launches) {
                   return host_seconds(stream, [&] {
                       for (std::size_t k = 0; k < launches; ++k) {
                           stream.launch(kernel, 1, {{"unused", k}});
                           if (waits) stream.wait();
                       }
                   });
               });
    };
    found.launch_seconds = seconds_each(false);
    found.wait_seconds = seconds_each(true);
}

}  // namespace

Ceilings measure_ceilings(Device& device) {
    const auto stream = device.make_stream();
    Ceilings found{.float64_flops = device.info().float64 ? flops(*stream, Precision::float64) : 0,
                   .float32_flops = flops(*stream, Precision::float32)};
    measure_transfers(*stream, found);
    measure_latencies(*stream, found);
    return found;
}

}  // namespace orrery
