#include "app/study/sweep/stored_entries.hpp"

#include <algorithm>

#include "app/results/result_reading.hpp"

namespace orrery {

SweepLayout::ReadEntry stored_entries(const std::filesystem::path& shard) {
    struct Block {
        std::size_t first = 0;
        Array entries;
    };
    const auto blocks = std::make_shared<std::map<std::string, Block>>();
    return [shard, blocks](const Dataset& stored, std::size_t point, std::span<std::byte> values) {
        constexpr std::size_t block_bytes = 1 << 20;
        Block& block = (*blocks)[stored.name];
        if (point < block.first || point >= block.first + block.entries.shape[0]) {
            Slab slab = whole(stored.shape);
            slab[0] = {point, std::min(block_bytes / values.size() + 1, stored.shape[0] - point)};
            block = {point, read_result_slab(shard, stored, slab)};
        }
        std::copy_n(&block.entries.bytes[(point - block.first) * values.size()], values.size(), values.begin());
    };
}

}  // namespace orrery
