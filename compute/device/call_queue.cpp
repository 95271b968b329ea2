#include "compute/device/call_queue.hpp"

#include <bit>
#include <utility>

#include "compute/random/philox.hpp"

namespace orrery {

using philox::high_word, philox::low_word;

std::size_t CallQueue::record(std::size_t code, const Buffer& tables, const Call& call, std::span<const Field> fields) {
    const std::size_t place = words_.size();
    words_.insert(words_.end(),
                  {low_word(code), low_word(tables.address()), high_word(tables.address()), low_word(numbers_.size()),
                   low_word(call.per_trajectory.size()), low_word(call.draw), high_word(call.draw),
                   low_word(call.first_trajectory), low_word(layout_.seed), high_word(layout_.seed)});
    for (const Field& field : fields) {
        const std::uint64_t address = field->buffer()->address();
        words_.insert(words_.end(), {low_word(address), high_word(address), low_word(field->components)});
    }
    numbers_.insert(numbers_.end(), call.uniforms.begin(), call.uniforms.end());
    numbers_.insert(numbers_.end(), call.per_trajectory.begin(), call.per_trajectory.end());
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
