#include "app/devices/device_exercises.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "compute/device/stream.hpp"

namespace orrery {
namespace {

constexpr std::size_t exercise_workgroup = 64, exercise_groups = 300;
constexpr std::size_t exercise_threads = exercise_groups * exercise_workgroup;

std::vector<double> lanes_on_cpu(const std::vector<double>& values, std::size_t lanes) {
    std::vector<double> results;
    for (std::size_t thread = 0; thread < values.size(); ++thread) {
        const std::size_t lane = thread % lanes;
        const auto group = std::span(values).subspan(thread - lane, lanes), up_to_here = group.first(lane + 1);
        results.insert(results.end(),
                       {group[lanes - 1 - lane], std::ranges::max(group),
                        std::reduce(up_to_here.begin(), up_to_here.end()), std::reduce(group.begin(), group.end())});
    }
    results.push_back(std::reduce(values.begin(), values.end()));
    return results;
}

std::vector<double> lanes_on_device(const std::vector<double>& values, std::size_t lanes, bool allows_subgroups,
                                    const Target& target) {
    Stream& stream = *target.stream;
    KernelSource source{
        .precision = target.precision, .workgroup = exercise_workgroup, .allows_subgroups = allows_subgroups};
    source.include_lanes(lanes)
        .include("compute/device/kernels/last_group.kernel")
        .include("compute/device/kernels/check_lanes.kernel");
    std::vector<std::byte> results((4 * values.size() + 1) * real_bytes(target.precision));
    const Buffer device_results = stream.allocate(results.size());
    stream.launch(stream.device().kernel(source), exercise_groups,
                  {{"values", stream.allocate_from(rounded_to(target.precision, values))},
                   {"results", device_results},
                   {"parts", stream.allocate(values.size() / lanes * real_bytes(target.precision))},
                   {"arrivals", stream.allocate_from(std::array<std::byte, 4>{})},
                   {"groups", exercise_groups}});
    stream.download(device_results, 0, results);
    return widened_from(target.precision, results);
}

/// Small whole numbers, so that every sum is exact and one lost part shows.
std::vector<double> lane_operations(const Target& target) {
    std::vector<double> values, all;
    for (std::size_t k = 0; k < exercise_threads; ++k) values.push_back(static_cast<double>(k * k % 101) - 50);
    for (const auto& [lanes, allows_subgroups] : {std::pair{8U, true}, {32U, true}, {32U, false}}) {
        const auto results =
            target.is_cpu() ? lanes_on_cpu(values, lanes) : lanes_on_device(values, lanes, allows_subgroups, target);
        all.insert(all.end(), results.begin(), results.end());
    }
    return all;
}

/// Rounds of two steps, launched singly and replayed by turns. Each round's state is fetched in the background.
std::vector<double> replays_and_downloads(const Target& target) {
    constexpr std::size_t rounds = 6;
    std::vector<std::uint32_t> state(exercise_threads);
    std::iota(state.begin(), state.end(), 0);
    std::vector<double> all;
    if (target.is_cpu()) {
        const auto step = [](std::uint32_t value, std::uint32_t addend) { return (31 * value + addend) % 1009; };
        for (std::size_t round = 0; round < rounds; ++round) {
            for (std::uint32_t& value : state) all.push_back(step(value = step(step(value, 1), 2), 3));
        }
        return all;
    }
    Stream& stream = *target.stream;
    KernelSource source{.precision = target.precision, .workgroup = exercise_workgroup};
    const auto kernel = stream.device().kernel(source.include("compute/device/kernels/check_order.kernel"));
    const Buffer own = stream.allocate_from(std::as_bytes(std::span(state)));
    const auto step = [&](const Buffer& to, std::size_t addend) {
        stream.launch(kernel, exercise_groups, {{"from", own}, {"to", to}, {"addend", addend}});
    };
    const auto two_steps = [&] {
        step(own, 1);
        step(own, 2);
    };
    const auto recorded = stream.record(two_steps);
    std::vector<std::shared_ptr<const Readback>> readbacks;
    for (std::size_t round = 0; round < rounds; ++round) {
        round % 2 == 0 ? two_steps() : stream.replay(recorded);
        const Buffer copy = stream.allocate(own.size());
        step(copy, 3);
        readbacks.push_back(stream.start_download(copy));
    }
    for (const auto& readback : readbacks) {
        std::memcpy(state.data(), readback->wait().data(), readback->size());
        all.insert(all.end(), state.begin(), state.end());
    }
    return all;
}

}  // namespace

std::vector<Exercise> device_exercises() {
    return {{"subgroups", lane_operations}, {"replay", replays_and_downloads}};
}

}  // namespace orrery
