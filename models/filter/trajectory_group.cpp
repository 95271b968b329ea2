#include "models/filter/trajectory_group.hpp"

namespace orrery::filter {
namespace {

constexpr std::array kept{
    std::pair{"carried", &TrajectoryGroup::carried},    std::pair{"notes", &TrajectoryGroup::notes},
    std::pair{"tallies", &TrajectoryGroup::statistics}, std::pair{"particles", &TrajectoryGroup::particles},
    std::pair{"beliefs", &TrajectoryGroup::beliefs},    std::pair{"true_states", &TrajectoryGroup::true_states}};

}  // namespace

void TrajectoryGroup::save(Checkpoint& checkpoint) const {
    checkpoint.put("wave", std::vector{trajectories.first, trajectories.count, segments_done});
    for (const auto& [name, member] : kept)
        checkpoint.put(name, segments_done > 0 ? this->*member : std::vector<double>());
}

void TrajectoryGroup::restore(const Checkpoint& checkpoint) {
    const auto counts = checkpoint.get<std::size_t>("wave");
    trajectories = {counts.at(0), counts.at(1)};
    segments_done = counts.at(2);
    for (const auto& [name, member] : kept) this->*member = checkpoint.get<double>(name);
}

}  // namespace orrery::filter
