#include <bit>

#include "models/assignment/device/transfers.hpp"
#include "models/tracker/gating.hpp"

namespace orrery::tracker {
namespace {

/// Sorts the kernel's output by gate (a counting sort), and then by point.
void sort_pairs(std::span<const Index> found, const std::vector<double>& costs, std::size_t gates,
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

void SpatialIndex::find_pairs_on_device(const batch::ColumnBuffer& gates, std::size_t count, double limit,
                                        const Target& target, std::vector<Pair>& pairs) const {
    std::size_t capacity = pairs.size() + pairs.size() / 4 + 1024;
    pairs.clear();
    if (count == 0 || numbers_.empty()) return;
    Stream& stream = *target.stream;
    // Sizes vary between scans, so they are rounded up to let the pool reuse its buffers.
    const auto allocate_rounded = [&](std::size_t bytes) { return stream.allocate(std::bit_ceil(bytes)); };
    const auto uploaded = [&](const auto& values) {
        Buffer buffer = allocate_rounded(std::span(values).size_bytes());
        stream.upload(buffer, 0, std::as_bytes(std::span(values)));
        return buffer;
    };
    std::vector<double> axes;
    for (const Axis& axis : axes_) axes.insert(axes.end(), {axis.low, axis.cells_per_unit, axis.last});
    axes.push_back(limit);

    KernelSource source{.precision = target.precision};
    source.define("COMPONENTS", components_).define("GATE_COLUMNS", gates.columns()).define("WRAPS", wraps_ ? 1 : 0);
    assignment::KernelPasses passes(target, source.include("compute/batch/kernels/sheet.kernel"),
                                    "models/tracker/gate.kernel");
    passes.arguments = {{"gates", gates.buffer()},
                        {"axes", uploaded(rounded_to(target.precision, axes))},
                        {"starts", uploaded(starts_)},
                        {"numbers", uploaded(numbers_)},
                        {"points", uploaded(rounded_to(target.precision, points_))},
                        {"gate_count", count}};

    // The pairs are downloaded with their count, in one wait. If they exceed the capacity, the search is repeated.
    std::vector<Index> found{0};
    Bytes costs;
    do {
        capacity = std::max<std::size_t>(capacity, found[0]);
        found.assign(1 + 2 * capacity, 0);
        costs.resize(capacity * real_bytes(target.precision));
        const Buffer device_found = allocate_rounded(sizeof(Index) * found.size()),
                     device_costs = allocate_rounded(costs.size());
        stream.upload(device_found, 0, std::as_bytes(std::span(found).first(1)));
        passes.launch(count, {{"found", device_found}, {"costs", device_costs}, {"capacity", capacity}});
        stream.download({{&device_found, 0, std::as_writable_bytes(std::span(found))}, {&device_costs, 0, costs}});
    } while (found[0] > capacity);
    sort_pairs(found, widened_from(target.precision, costs), count, pairs);
}

}  // namespace orrery::tracker
