#include "models/assignment/algorithms.hpp"
#include "models/tracker/gating.hpp"

namespace orrery::tracker {

void associate_pairs(const std::vector<Pair>& pairs, std::size_t points, double cost_limit, bool greedily,
                     std::vector<Index>& point_of) {
    std::vector<Index> claims(points);
    for (const Pair& pair : pairs) ++claims[pair.point];

    // Most gates contain one point that is in no other gate. Only the remaining ones go to the assignment solver.
    std::vector<Index> gates;
    assignment::CostTable contested({0, points});
    for (std::size_t first = 0, end = 0; first < pairs.size(); first = end) {
        while (end < pairs.size() && pairs[end].gate == pairs[first].gate) ++end;
        if (end == first + 1 && claims[pairs[first].point] == 1) {
            point_of[pairs[first].gate] = pairs[first].point;
            continue;
        }
        for (std::size_t k = first; k < end; ++k) contested.add(pairs[k].point, pairs[k].cost);
        contested.end_row();
        gates.push_back(pairs[first].gate);
    }
    if (gates.empty()) return;

    // Renumbers the contested points consecutively, keeping their order.
    std::vector<Index> wanted;
    std::ranges::fill(claims, 0);
    for (const Index point : contested.indices) claims[point] = 1;
    for (Index point = 0; point < points; ++point) {
        if (claims[point] == 0) continue;
        claims[point] = static_cast<Index>(wanted.size());
        wanted.push_back(point);
    }
    for (Index& point : contested.indices) point = claims[point];
    contested.shape = {gates.size(), wanted.size()};

    assignment::Selection chosen;
    if (greedily) assignment::choose_greedily({&contested, cost_limit}, chosen);
    if (!greedily) chosen = assignment::choose_optimally({&contested, cost_limit});
    for (std::size_t row = 0; row < gates.size(); ++row) {
        if (chosen[row] != assignment::no_entry) point_of[gates[row]] = wanted[contested.indices[chosen[row]]];
    }
}

}  // namespace orrery::tracker
