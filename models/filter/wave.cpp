#include "models/filter/wave.hpp"

namespace orrery::filter {
namespace {

constexpr std::array kept{std::pair{"carried", &Wave::carried}, std::pair{"notes", &Wave::notes},
                          std::pair{"tallies", &Wave::tallies}, std::pair{"particles", &Wave::particles},
                          std::pair{"beliefs", &Wave::beliefs}, std::pair{"true_states", &Wave::true_states}};

}  // namespace

void Wave::save(Checkpoint& checkpoint) const {
    checkpoint.put("wave", std::vector{trajectories.first, trajectories.count, legs_done});
    for (const auto& [name, member] : kept) checkpoint.put(name, legs_done > 0 ? this->*member : std::vector<double>());
}

void Wave::restore(const Checkpoint& checkpoint) {
    const auto counts = checkpoint.get<std::size_t>("wave");
    trajectories = {counts.at(0), counts.at(1)};
    legs_done = counts.at(2);
    for (const auto& [name, member] : kept) this->*member = checkpoint.get<double>(name);
}

}  // namespace orrery::filter
