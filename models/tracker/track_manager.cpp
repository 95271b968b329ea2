#include "models/tracker/track_manager.hpp"

#include <bit>

namespace orrery::tracker {

using Status = Track::Status;

TrackManager::TrackManager(const Setup& setup)
    : setup_(setup), is_greedy_(setup.keys["association"].text() == "greedy") {}

// Confirmed tracks are assigned first, so that a new track's wide gate cannot steal their detections.
void TrackManager::associate(const std::vector<Pair>& pairs, double gate_limit) {
    taken.assign(tracks.size(), no_index);
    for (const Status status : {Status::confirmed, Status::tentative}) {
        open_.clear();
        for (const Pair& pair : pairs) {
            if (tracks[pair.gate].status == status && owners[pair.point] < 0) open_.push_back(pair);
        }
        associate_pairs(open_, owners.size(), gate_limit, is_greedy_, taken);
        for (const Pair& pair : open_) {
            if (taken[pair.gate] == pair.point) owners[pair.point] = tracks[pair.gate].id;
        }
    }
}

bool TrackManager::note(Track& track, bool is_hit) const {
    const MOfN &confirming = setup_.confirming, &deleting = setup_.deleting;
    track.misses = (track.misses << 1U) | (is_hit ? 0U : 1U);
    if (track.status != Status::tentative)
        return track.status == Status::confirmed &&
               static_cast<unsigned>(std::popcount(track.misses << (32 - deleting.window))) < deleting.count;
    if (is_hit && ++track.hits >= confirming.count) track.status = Status::confirmed;
    return static_cast<unsigned>(std::popcount(track.misses)) <= confirming.window - confirming.count;
}

void TrackManager::advance(const std::vector<Pair>& pairs, std::size_t detections, double gate_limit) {
    owners.assign(detections, -1);
    associate(pairs, gate_limit);
    sources.clear();
    for (Index k = 0; k < tracks.size(); ++k) {
        if (!note(tracks[k], taken[k] != no_index)) continue;
        tracks[sources.size()] = tracks[k];
        taken[sources.size()] = taken[k];
        sources.push_back(k);
    }
    tracks.resize(sources.size());
    taken.resize(sources.size());
    for (Index detection = 0; detection < detections; ++detection) {
        if (owners[detection] >= 0) continue;
        tracks.push_back({.id = owners[detection] = next_id_++,
                          .status = setup_.confirming.count == 1 ? Status::confirmed : Status::tentative});
        taken.push_back(detection);
    }
}

}  // namespace orrery::tracker
