#include "models/tracker/track_manager.hpp"

namespace orrery::tracker {
namespace {

using uint = std::uint32_t;

#define FUNCTION inline
#define INOUT(Type) Type&  // NOLINT(bugprone-macro-parentheses): it is a type.
#include "models/tracker/logic.kernel"
#undef FUNCTION
#undef INOUT

}  // namespace

// Confirmed tracks are assigned first, so that a new track's wide gate cannot steal their detections.
void TrackManager::associate(const std::vector<Pair>& pairs, std::size_t detections, double gate_limit) {
    owners.assign(detections, -1);
    taken.assign(tracks.size(), no_index);
    for (const bool confirmed : {true, false}) {
        open_.clear();
        for (const Pair& pair : pairs) {
            if (has_status(tracks[pair.gate], confirmed) && owners[pair.point] < 0) open_.push_back(pair);
        }
        associate_pairs(open_, detections, gate_limit, setup_.is_greedy(), taken);
        for (const Pair& pair : open_) {
            if (taken[pair.gate] == pair.point) owners[pair.point] = tracks[pair.gate].id;
        }
    }
}

void TrackManager::advance() {
    const Rules rules{setup_.confirming.count, setup_.confirming.window, setup_.deleting.count, setup_.deleting.window};
    sources.resize(tracks.size());
    std::size_t count = 0;
    for (Index k = 0; k < sources.size(); ++k) {
        Track track = tracks[k];
        const bool survives = note_scan(rules, taken[k] != no_index, track.hits, track.misses);
        tracks[count] = track;
        taken[count] = taken[k];
        sources[count] = k;
        count += survives ? 1 : 0;
    }
    sources.resize(count);
    taken.resize(count + owners.size());
    for (Index detection = 0; detection < owners.size(); ++detection) {
        taken[count] = detection;
        count += owners[detection] < 0 ? 1 : 0;
    }
    taken.resize(count);
    tracks.resize(count);
    for (std::size_t k = sources.size(); k < count; ++k) tracks[k] = {.id = owners[taken[k]] = next_id++};
}

void TrackManager::list(bool confirmed, std::vector<Index>& listed) const {
    listed.resize(tracks.size());
    std::size_t count = 0;
    for (Index k = 0; k < tracks.size(); ++k) {
        listed[count] = k;
        count += has_status(tracks[k], confirmed) ? 1 : 0;
    }
    listed.resize(count);
}

}  // namespace orrery::tracker
