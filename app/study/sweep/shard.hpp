#pragma once

#include <optional>

#include "models/data/array.hpp"
#include "models/settings/value.hpp"

namespace orrery {

/// One part of a sweep: every `count`th point from `index`. Interleaving spreads the slow points evenly.
struct Shard {
    std::size_t index = 0, count = 1;

    [[nodiscard]] std::size_t point(std::size_t own) const { return index + own * count; }
    [[nodiscard]] std::size_t share_of(std::size_t points) const { return (points + count - 1 - index) / count; }
    [[nodiscard]] Array points_among(std::size_t points) const;
};

// These throw InputError.

/// Reads a project's `study.shard`.
std::optional<Shard> shard_in(const Value& tree, const std::string& file);

/// Parses "I/N". For "auto", reads the environment of a Slurm array, `mpirun` or `srun`.
Shard parse_shard(const std::string& text);

}  // namespace orrery
