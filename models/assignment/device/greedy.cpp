#include <bit>

#include "models/assignment/algorithms.hpp"
#include "models/assignment/device/transfers.hpp"

namespace orrery::assignment {
namespace {

/// Maps costs to integers that decrease as the cost increases.
std::uint64_t rank_of(double cost) {
    const auto bits = std::bit_cast<std::uint64_t>(cost + 0.0);
    return cost < 0 ? bits : ~bits ^ (std::uint64_t{1} << 63U);
}

}  // namespace

std::vector<Selection> choose_greedily_on_device(const std::vector<Instance>& instances, const Target& target,
                                                 const ProgressCallback& on_progress) {
    const Shape& shape = instances.front().table->shape;
    const std::size_t slots_per_instance = std::accumulate(shape.begin(), shape.end(), std::size_t{0}),
                      slot_count = instances.size() * slots_per_instance;
    std::vector<Index> slots, cost_words;
    std::vector<std::size_t> entries;
    for (std::size_t k = 0; k < instances.size(); ++k) {
        const CostTable& table = *instances[k].table;
        for (std::size_t row = 0; row < table.rows(); ++row) {
            for (std::size_t entry = table.first(row), end = table.first(row + 1); entry < end; ++entry) {
                if (table.costs()[entry] >= instances[k].cost_limit) continue;
                for (std::size_t axis = 0, first = k * slots_per_instance; axis < shape.size(); first += shape[axis++])
                    slots.push_back(static_cast<Index>(first + (axis == 0 ? row : table.index(entry, axis))));
                const std::uint64_t rank = rank_of(table.costs()[entry]);
                cost_words.insert(cost_words.end(), {static_cast<Index>(rank >> 32U), static_cast<Index>(rank)});
                entries.push_back(entry);
            }
        }
    }

    Stream& stream = *target.stream;
    KernelPasses passes(target, KernelSource{.precision = Precision::float32}.define("AXES", shape.size()),
                        "models/assignment/device/greedy.kernel");
    const Buffer takers = uploaded(stream, std::vector(slot_count, no_index)), taken = stream.allocate(4);
    passes.arguments = {{"slots", uploaded(stream, slots)},
                        {"cost_words", uploaded(stream, cost_words)},
                        {"firsts", stream.allocate(12 * slot_count)},
                        {"takers", takers},
                        {"taken", taken},
                        {"entry_count", entries.size()},
                        {"slot_count", slot_count}};
    // With ties a round may assign only one entry, and the host is then faster.
    for (std::size_t left = instances.size() * std::ranges::min(shape); left > 0;) {
        for (const std::size_t pass : {4U, 0U, 1U, 2U, 3U})
            passes.launch(pass == 4 ? 3 * slot_count : entries.size(), {{"pass", pass}});
        const std::size_t count = downloaded<Index>(stream, taken)[0];
        if (count <= left / 64) break;
        left -= count;
        if (on_progress) on_progress(left);
    }

    const auto found = downloaded<Index>(stream, takers);
    std::vector<Selection> selections(instances.size());
    for (std::size_t k = 0; k < instances.size(); ++k) {
        for (const Index taker : std::span(found).subspan(k * slots_per_instance, shape[0]))
            selections[k].push_back(taker == no_index ? no_entry : entries[taker]);
    }
    return selections;
}

}  // namespace orrery::assignment
