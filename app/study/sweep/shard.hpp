#pragma once

#include <optional>

#include "models/data/array.hpp"
#include "models/settings/value.hpp"

namespace orrery {

/// One share of a sweep: every `count`th point from `index`, so that each gets some of the slow ones.
struct Shard {
    std::size_t index = 0, count = 1;

    [[nodiscard]] std::size_t point(std::size_t own) const { return index + own * count; }
    [[nodiscard]] std::size_t share_of(std::size_t points) const { return (points + count - 1 - index) / count; }
    [[nodiscard]] Array points_among(std::size_t points) const;
};

// These throw InputError.

/// What a project's `study.shard` says.
std::optional<Shard> shard_in(const Value& tree, const std::string& file);

/// From "I/N", or with "auto" from what a Slurm array, `mpirun` or `srun` has put in the environment.
Shard parse_shard(const std::string& text);

}  // namespace orrery
