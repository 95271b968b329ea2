#include <bit>

#include "models/assignment/device/transfers.hpp"
#include "models/tracker/gating.hpp"

namespace orrery::tracker {

void Grid::find_pairs_on_device(const batch::Sheet& gates, std::size_t count, double limit, const Target& target,
                                std::vector<Pair>& pairs) const {
    using assignment::fetched;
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
    const Buffer counts = room_for(4 * count);
    passes.launch(count,
                  {{"firsts", counts}, {"found_points", counts}, {"found_costs", counts}, {"fills", std::size_t{0}}});
    std::vector<Index> firsts = fetched<Index>(stream, counts);
    firsts.resize(count + 1);
    std::exclusive_scan(firsts.begin(), firsts.end(), firsts.begin(), Index{0});

    const Buffer points = room_for(sizeof(Index) * firsts.back()),
                 costs = room_for(real_bytes(target.precision) * (firsts.back() + 1));
    passes.launch(
        count, {{"firsts", sent(firsts)}, {"found_points", points}, {"found_costs", costs}, {"fills", std::size_t{1}}});
    const auto found_points = fetched<Index>(stream, points);
    const auto found_costs = widened_from(target.precision, fetched<std::byte>(stream, costs));
    for (Index gate = 0; gate < count; ++gate) {
        for (Index at = firsts[gate]; at < firsts[gate + 1]; ++at)
            pairs.push_back({gate, found_points[at], found_costs[at]});
        std::ranges::sort(std::span(pairs).subspan(firsts[gate]), {}, &Pair::point);
    }
}

}  // namespace orrery::tracker
