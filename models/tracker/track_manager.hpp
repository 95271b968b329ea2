#pragma once

#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

struct Track {
    enum class Status : std::uint8_t { tentative, confirmed, failed };

    std::int64_t id;
    std::uint32_t misses = 0;  ///< One bit per recent scan; the lowest bit is the newest.
    std::uint8_t hits = 1;     ///< Counted only while tentative.
    Status status = Status::tentative;
};

/// The list of tracks, ordered by id, and the M-of-N logic that starts, confirms and deletes them.
class TrackManager {
public:
    explicit TrackManager(const Setup& setup);

    void visit(Archive& state) { state(tracks, next_id_); }

    /// Associates, starts, confirms and deletes. The gates in `pairs` index the tracks before this call.
    void advance(const std::vector<Pair>& pairs, std::size_t detections, double gate_limit);

    std::vector<Track> tracks;

    /// From the last scan: the previous index of each surviving track, each track's detection, and each detection's
    /// track.
    std::vector<Index> sources, taken;
    std::vector<std::int64_t> owners;

private:
    void associate(const std::vector<Pair>& pairs, double gate_limit);

    /// Records a hit or a miss. Returns false if the track is to be deleted.
    [[nodiscard]] bool note(Track& track, bool is_hit) const;

    const Setup& setup_;
    bool is_greedy_;
    std::int64_t next_id_ = 0;
    std::vector<Pair> open_;
};

}  // namespace orrery::tracker
