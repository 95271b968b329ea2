#include <bit>

#include "models/assignment/device/transfers.hpp"
#include "models/tracker/gating.hpp"

namespace orrery::tracker {
namespace {

/// From the kernel's `found`, by a counting sort.
void put_in_order(std::span<const Index> found, const std::vector<double>& costs, std::size_t gates,
                  std::vector<Pair>& pairs) {
    pairs.resize(found[0]);
    std::vector<Index> starts(gates + 2);
    for (std::size_t k = 0; k < pairs.size(); ++k) ++starts[found[1 + 2 * k] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t k = 0; k < pairs.size(); ++k)
        pairs[starts[found[1 + 2 * k] + 1]++] = {found[1 + 2 * k], found[2 + 2 * k], costs[k]};
    for (std::size_t gate = 0; gate < gates; ++gate)
        std::ranges::sort(pairs.begin() + starts[gate], pairs.begin() + starts[gate + 1], {}, &Pair::point);
}

}  // namespace

void Grid::find_pairs_on_device(const batch::ColumnBuffer& gates, std::size_t count, double limit, const Target& target,
                                std::vector<Pair>& pairs) const {
    std::size_t room = pairs.size() + pairs.size() / 4 + 1024;
    pairs.clear();
    if (count == 0 || numbers_.empty()) return;
    Stream& stream = *target.stream;
    // The sizes differ from scan to scan, and the pool would keep a buffer of each.
    const auto room_for = [&](std::size_t bytes) { return stream.allocate(std::bit_ceil(bytes)); };
    const auto sent = [&](const auto& values) {
        Buffer buffer = room_for(std::span(values).size_bytes());
        stream.upload(buffer, 0, std::as_bytes(std::span(values)));
        return buffer;
    };
    std::vector<double> axes;
    for (const Axis& axis : axes_) axes.insert(axes.end(), {axis.low, axis.cells_a_unit, axis.last});
    axes.push_back(limit);

    KernelSource source{.precision = target.precision};
    source.define("COMPONENTS", components_).define("GATE_COLUMNS", gates.columns()).define("WRAPS", wraps_ ? 1 : 0);
    assignment::Passes passes(target, source.include("compute/batch/kernels/sheet.kernel"),
                              "models/tracker/gate.kernel");
    passes.arguments = {
        {"gates", gates.buffer()},   {"axes", sent(rounded_to(target.precision, axes))},      {"starts", sent(starts_)},
        {"numbers", sent(numbers_)}, {"points", sent(rounded_to(target.precision, points_))}, {"gate_count", count}};

    // The pairs come back with their count, for one wait. If they outgrow the guess, the search is done again.
    std::vector<Index> found{0};
    Bytes costs;
    do {
        room = std::max<std::size_t>(room, found[0]);
        found.assign(1 + 2 * room, 0);
        costs.resize(room * real_bytes(target.precision));
        const Buffer found_there = room_for(sizeof(Index) * found.size()), costs_there = room_for(costs.size());
        stream.upload(found_there, 0, std::as_bytes(std::span(found).first(1)));
        passes.launch(count, {{"found", found_there}, {"costs", costs_there}, {"room", room}});
        stream.download({{&found_there, 0, std::as_writable_bytes(std::span(found))}, {&costs_there, 0, costs}});
    } while (found[0] > room);
    put_in_order(found, widened_from(target.precision, costs), count, pairs);
}

}  // namespace orrery::tracker
