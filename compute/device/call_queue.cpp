#include "compute/device/call_queue.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/random/philox.hpp"

namespace orrery {

using philox::high_word, philox::low_word;

CallQueue::CallQueue(const GridLayout& whole, const Team& team, std::size_t member)
    : stream_(*team[member].stream),
      member_(member),
      all_trajectories_(whole.trajectories),
      part_(team.part_of(whole.trajectories, member)),
      layout_(whole) {
    layout_.trajectories = part_.count;
}

std::size_t CallQueue::record(std::size_t code, const Pointwise& f, const Call& call, std::span<const Field> fields) {
    const std::size_t place = words_.size(), each = call.per_trajectory.size() / all_trajectories_;
    const std::uint64_t tables = f ? device_program(f).tables[member_].address() : 0;
    words_.insert(words_.end(),
                  {low_word(code), low_word(tables), high_word(tables), low_word(numbers_.size()), low_word(each),
                   low_word(call.draw), high_word(call.draw), low_word(call.first_trajectory + part_.first),
                   low_word(layout_.seed), high_word(layout_.seed)});
    for (const Field& field : fields) {
        const std::uint64_t address = buffer_of(field).address();
        words_.insert(words_.end(), {low_word(address), high_word(address), low_word(field->components)});
    }
    numbers_.insert(numbers_.end(), call.uniforms.begin(), call.uniforms.end());
    std::ranges::copy(std::span(call.per_trajectory).subspan(part_.first * each, part_.count * each),
                      std::back_inserter(numbers_));
    return place;
}

void CallQueue::launch(std::shared_ptr<const Kernel> kernel, std::size_t groups, std::vector<KernelArgument> arguments,
                       std::vector<std::shared_ptr<void>> used, std::size_t iterations) {
    launches_.push_back({std::move(kernel), groups, std::move(arguments), std::move(used), iterations});
}

void CallQueue::send_if_long() {
    if (launches_.size() >= 128 || words_.size() + numbers_.size() >= 65536) send();
}

void CallQueue::send() {
    auto launches = std::exchange(launches_, {});
    const auto words = std::exchange(words_, {});
    const auto numbers = std::exchange(numbers_, {});
    if (launches.empty()) return;
    const auto sent = [&](std::span<const std::byte> bytes) {
        Buffer buffer =
            stream_.allocate(std::bit_ceil(std::max<std::size_t>(bytes.size(), 4096)));  // Few sizes, for the pool.
        stream_.upload(buffer, 0, bytes);
        return buffer;
    };
    const Buffer call_queue = sent(std::as_bytes(std::span(words))),
                 values = sent(rounded_to(layout_.precision, numbers));
    for (Launch& launch : launches) {
        launch.arguments.insert(launch.arguments.end(), {{"call_queue", call_queue}, {"numbers", values}});
        stream_.launch(launch.kernel, launch.groups, launch.arguments, launch.iterations);
    }
}

}  // namespace orrery
