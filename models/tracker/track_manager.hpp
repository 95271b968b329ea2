#pragma once

#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

/// `logic.kernel` describes the two counts. Devices keep these same four words.
struct Track {
    std::int64_t id;
    std::uint32_t hits = 1, misses = 0;
};

/// The list of tracks, ordered by id, and the M-of-N logic that starts, confirms and deletes them.
class TrackManager {
public:
    explicit TrackManager(const Setup& setup) : setup_(setup) {}

    void visit(Archive& state) { state(tracks, next_id); }

    /// Sets `taken` and `owners`. The gates in `pairs` index the tracks.
    void associate(const std::vector<Pair>& pairs, std::size_t detections, double gate_limit);

    /// Starts, confirms and deletes tracks, after `associate`.
    void advance();

    /// The places in `tracks` of the confirmed tracks, or of the tentative ones.
    void list(bool confirmed, std::vector<Index>& listed) const;

    std::vector<Track> tracks;
    std::int64_t next_id = 0;

    /// From the last scan: the previous index of each surviving track, each track's detection, and each detection's
    /// track.
    std::vector<Index> sources, taken;
    std::vector<std::int64_t> owners;

private:
    [[nodiscard]] bool has_status(const Track& track, bool confirmed) const {
        return track.hits > 0 && (track.hits >= setup_.confirming.count) == confirmed;
    }

    const Setup& setup_;
    std::vector<Pair> open_;
};

}  // namespace orrery::tracker
