#include "models/tracker/gospa.hpp"

#include <cmath>

namespace orrery::tracker {

Gospa::Gospa(const Setup& setup)
    : dimensions_(setup.dimensions()),
      cutoff_(setup.keys["gospa_cutoff"].number()),
      order_(setup.keys["gospa_order"].number()) {}

Gospa::Score Gospa::score(const Scans& truth, std::size_t scan, const std::vector<double>& positions,
                          std::span<const std::int64_t> ids) {
    // A spherical gate around each target, with the cutoff as its radius.
    std::vector<double> gates;
    for (std::size_t k = 0; k < truth.count(scan); ++k) {
        const double* position = truth.values(scan, k) + 1;
        gates.insert(gates.end(), position, position + dimensions_);
        gates.insert(gates.end(), dimensions_, cutoff_);
        for (std::size_t axis = 0; axis < dimensions_; ++axis) {
            gates.insert(gates.end(), axis, 0);
            gates.push_back(1);
        }
    }
    std::vector<Pair> pairs;
    index_.fill(positions, dimensions_, false, {2 * cutoff_, 2 * cutoff_, 2 * cutoff_});
    index_.find_pairs(gates, cutoff_ * cutoff_, pairs);
    for (Pair& pair : pairs) pair.cost = std::pow(pair.cost, order_ / 2);
    const double cost_limit = std::pow(cutoff_, order_);
    std::vector<Index> track_of(truth.count(scan), no_index);
    associate_pairs(pairs, ids.size(), cost_limit, false, track_of);

    Score score{};
    std::size_t paired = 0;
    for (const Pair& pair : pairs) {
        if (track_of[pair.gate] != pair.point) continue;
        ++paired;
        score.parts[0] += pair.cost;
        std::int64_t& last = last_track_of_.emplace(*truth.values(scan, pair.gate), ids[pair.point]).first->second;
        score.switches += last != ids[pair.point] ? 1 : 0;
        last = ids[pair.point];
    }
    score.parts[1] = cost_limit / 2 * static_cast<double>(track_of.size() - paired);
    score.parts[2] = cost_limit / 2 * static_cast<double>(ids.size() - paired);
    score.value = std::pow(score.parts[0] + score.parts[1] + score.parts[2], 1 / order_);
    return score;
}

}  // namespace orrery::tracker
