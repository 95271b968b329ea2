#include "compute/team.hpp"

#include <algorithm>
#include <future>

#include "compute/base/precision.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery {

Team::Team(const Target& target, std::size_t parts) : members_{target} {
    if (target.is_gpu() && target.helpers && parts > 1)
        std::ranges::copy(target.helpers(parts - 1), std::back_inserter(members_));
    for (Target& member : members_) member.helpers = nullptr;
}

std::size_t Team::memory_bytes() const {
    return std::ranges::min_element(members_, {}, &Target::memory_bytes)->memory_bytes;
}

Team::Part Team::part_of(std::size_t items, std::size_t member) const {
    const std::size_t least = items / size(), larger = items % size();
    return {member * least + std::min(member, larger), least + (member < larger ? 1 : 0)};
}

void Team::each(const std::function<void(std::size_t)>& work) const {
    std::vector<std::future<void>> others;  // Their destructors wait.
    for (std::size_t member = 1; member < size(); ++member)
        others.push_back(std::async(std::launch::async, [&, member] { cpu::with_threads(1, [&] { work(member); }); }));
    work(0);
    for (auto& other : others) other.get();
}

std::size_t items_that_fit(const Target& target, std::size_t wanted, std::size_t bytes_per_item, std::size_t multiple) {
    std::size_t items = target.is_cpu() ? wanted : std::min(wanted, target.memory_bytes / 4 * 3 / bytes_per_item);
    if (items < wanted && items > multiple) items -= items % multiple;
    return std::max<std::size_t>(items, 1);
}

}  // namespace orrery
