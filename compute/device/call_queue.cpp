#include "compute/device/call_queue.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/random/philox.hpp"

namespace orrery {

using philox::high_word, philox::low_word;

CallQueue::CallQueue(const GridLayout& whole, const Team& team, std::size_t member)
    : stream_(*team[member].stream), member_(member), part_(team.part_of(whole.trajectories, member)), layout_(whole) {
    layout_.trajectories = part_.count;
}

std::size_t CallQueue::record(std::size_t code, const Pointwise& f, const Call& call,
                              std::span<const Operand> operands) {
    const auto address_of = [&](const Buffer& buffer) { return pending_.used.emplace_back(buffer).address(); };
    const std::uint64_t tables = f ? address_of(device_program(f).tables[member_]) : 0,
                        variables = call.per_trajectory ? address_of(buffer_of(call.per_trajectory)) : 0;
    auto& words = pending_.words;
    pending_.records.push_back(words.size());
    words.insert(words.end(),
                 {low_word(code), low_word(tables), high_word(tables), low_word(pending_.numbers.size()),
                  low_word(call.per_trajectory ? call.per_trajectory->count : 0), low_word(call.draw),
                  high_word(call.draw), low_word(call.first_trajectory + part_.first), low_word(layout_.seed),
                  high_word(layout_.seed), low_word(variables), high_word(variables)});
    for (const auto& [buffer, width, offset] : operands) {
        const std::uint64_t address = address_of(buffer) + offset;
        words.insert(words.end(), {low_word(address), high_word(address), low_word(width)});
    }
    pending_.numbers.insert(pending_.numbers.end(), call.uniforms.begin(), call.uniforms.end());
    return pending_.records.back();
}

void CallQueue::launch(std::shared_ptr<LazyKernel> kernel, std::size_t groups, std::vector<KernelArgument> arguments,
                       std::size_t iterations) {
    pending_.launches.push_back({std::move(kernel), groups, std::move(arguments), iterations});
}

void CallQueue::send_if_long(bool is_landmark) {
    if (pending_.launches.size() >= (is_landmark ? 32 : 64) || pending_.words.size() + pending_.numbers.size() >= 65536)
        send();
}

void CallQueue::send() {
    if (pending_.launches.empty()) return;
    Pending pending = std::exchange(pending_, {});
    compile(pending.launches);
    upload(pending);
    for (Launch& launch : pending.launches)
        launch.arguments.insert(launch.arguments.end(), {{"call_queue", on_device_}, {"numbers", on_device_}});
    const auto enqueue = [&] {
        for (const auto& [kernel, groups, arguments, iterations] : pending.launches)
            stream_.launch(kernel->compiled, groups, arguments, iterations);
    };
    constexpr std::size_t least_worth_replaying = 8;
    if (pending.launches.size() < least_worth_replaying || !replay_if_known(enqueue)) enqueue();
}

void CallQueue::compile(std::span<const Launch> launches) {
    std::vector<LazyKernel*> missing;
    std::vector<KernelSource> sources;
    for (const Launch& launch : launches) {
        if (launch.kernel->compiled || std::ranges::count(missing, launch.kernel.get()) > 0) continue;
        missing.push_back(launch.kernel.get());
        sources.push_back(launch.kernel->source);
    }
    const auto kernels = stream_.device().kernels(sources);
    for (std::size_t k = 0; k < missing.size(); ++k) *missing[k] = {.compiled = kernels[k]};
}

// The numbers follow the words. The stream is in order, so earlier launches are done with the buffer.
void CallQueue::upload(Pending& pending) {
    constexpr std::size_t word = sizeof(std::uint32_t), word_of_first_number = 3, least_bytes = 4096;
    const std::size_t start = round_up<std::size_t>(pending.words.size(), 2);
    for (const std::size_t record : pending.records)
        pending.words[record + word_of_first_number] += low_word(start * word / real_bytes(layout_.precision));
    const Bytes numbers = rounded_to(layout_.precision, pending.numbers);
    pending.words.resize(start + numbers.size() / word);
    std::ranges::copy(numbers, std::as_writable_bytes(std::span(pending.words).subspan(start)).begin());
    const auto bytes = std::as_bytes(std::span(pending.words));
    if (on_device_.size() < bytes.size())
        on_device_ = stream_.allocate(std::bit_ceil(std::max(bytes.size(), least_bytes)));
    stream_.upload(on_device_, 0, bytes);
}

// A known list may name buffers that are gone. It then matches only launches that name new ones at the same addresses.
bool CallQueue::replay_if_known(const std::function<void()>& enqueue) {
    constexpr std::size_t most_known = 64;
    const auto sequence = stream_.record(enqueue);
    const auto same = [](const LaunchSequence::Launch& a, const LaunchSequence::Launch& b) {
        return a.kernel == b.kernel && a.groups == b.groups && a.iterations == b.iterations &&
               a.arguments == b.arguments;
    };
    const auto found = std::ranges::find_if(
        known_, [&](const auto& known) { return std::ranges::equal(known->launches, sequence->launches, same); });
    if (found == known_.end()) {
        if (known_.size() == most_known) known_.pop_back();
        known_.push_front(sequence);
        return false;
    }
    known_.splice(known_.begin(), known_, found);
    stream_.replay(known_.front());
    return true;
}

}  // namespace orrery
