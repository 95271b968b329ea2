#pragma once

#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

struct Track {
    enum class Status : std::uint8_t { tentative, confirmed, failed };

    std::int64_t id;
    std::uint32_t misses = 0;  ///< A bit for each of its last scans, the newest lowest.
    std::uint8_t hits = 1;     ///< While it is tentative.
    Status status = Status::tentative;
};

/// Which tracks there are, in order of id, and the logic by which they come and go.
class Roster {
public:
    Roster(const Setup& setup, const Checkpoint* resume);

    void save(Checkpoint& checkpoint) const;

    /// Associates, starts, confirms and deletes. The pairs' gates are the tracks as they were.
    void advance(const std::vector<Pair>& pairs, std::size_t detections, double gate_limit);

    std::vector<Track> tracks;

    /// Of the last scan: what each track that lives on was before, each track's detection, and each detection's track.
    std::vector<Index> sources, taken;
    std::vector<std::int64_t> owners;

private:
    void associate(const std::vector<Pair>& pairs, double gate_limit);

    /// Returns false if that ends it.
    [[nodiscard]] bool note(Track& track, bool is_hit) const;

    const Setup& setup_;
    bool is_greedy_;
    std::int64_t next_id_ = 0;
    std::vector<Pair> open_;
};

}  // namespace orrery::tracker
