#include <algorithm>
#include <cmath>

#include "models/matrix_profile/profile.hpp"
#include "models/matrix_profile/ranking.hpp"
#include "models/series/wide_windows.hpp"

namespace orrery::matrix_profile {
namespace {

/// The regular windows within `radius` of window `start`, but maybe not those in the zones. The nearest is on top of
/// this heap, and of equal ones the lowest.
std::vector<series::Match> matches_of(const series::Windows& own, std::size_t start, const series::Windows& searched,
                                      const ExclusionZones& zones, double radius) {
    std::vector<series::Match> matches;
    if (own.on_device) {
        matches = own.on_device->matches(start, *searched.on_device, radius);
        std::erase_if(matches, [&](const series::Match& match) { return !searched.is_regular(match.second); });
    } else {
        std::vector<double> distances(searched.count());
        distance_profile(own, start, searched, 0, [&](std::size_t j) { return !zones.has(j); }, radius, distances);
        for (std::size_t j = 0; j < distances.size(); ++j) {
            if (distances[j] < HUGE_VAL) matches.emplace_back(distances[j], j);
        }
    }
    std::ranges::make_heap(matches, std::greater());
    return matches;
}

}  // namespace

void publish_motifs(const Setup& setup, const series::Windows& own, const series::Windows& searched,
                    const Profile& profile, Sink& sink) {
    std::vector<std::int64_t> pairs(2 * setup.motifs, -1), matches(setup.motifs * setup.motif_matches, -1);
    std::vector<double> pair_distances(setup.motifs, NAN), match_distances(matches.size(), NAN);
    ExclusionZones own_zones(own.count(), setup.separation), other_zones(searched.count(), setup.separation);
    ExclusionZones& searched_zones = setup.is_self_join() ? own_zones : other_zones;
    const auto neighbour = [&](std::size_t i) { return static_cast<std::size_t>(profile.index[i]); };
    Ranking candidates(profile.distance, 1, [&](std::size_t i) {
        return own.is_regular(i) && searched.is_regular(neighbour(i)) && !own_zones.has(i) &&
               !searched_zones.has(neighbour(i));
    });

    for (std::size_t motif = 0; motif < setup.motifs; ++motif) {
        const auto best = candidates.best();
        if (!best) break;
        std::size_t p = *best, q = neighbour(p);
        if (setup.is_self_join() && q < p) std::swap(p, q);
        own_zones.take(p);
        searched_zones.take(q);
        pairs[2 * motif] = static_cast<std::int64_t>(p);
        pairs[2 * motif + 1] = static_cast<std::int64_t>(q);
        pair_distances[motif] = profile.distance[*best];
        if (setup.motif_matches == 0) continue;

        const double radius = std::max(setup.motif_radius * pair_distances[motif], 0.001 * std::sqrt(setup.window));
        std::vector<series::Match> near = matches_of(own, p, searched, searched_zones, radius);
        for (std::size_t slot = motif * setup.motif_matches; slot < (motif + 1) * setup.motif_matches && !near.empty();
             near.pop_back()) {
            std::ranges::pop_heap(near, std::greater());
            const auto [distance, start] = near.back();
            if (searched_zones.has(start)) continue;
            searched_zones.take(start);
            matches[slot] = static_cast<std::int64_t>(start);
            match_distances[slot++] = distance;
        }
    }
    series::publish(sink, "motif_distance", pair_distances, setup.motifs);
    series::publish(sink, "motif_match_index", matches, setup.motifs);
    series::publish(sink, "motif_match_distance", match_distances, setup.motifs);
    series::publish(sink, "motif_pair", pairs, setup.motifs);
}

}  // namespace orrery::matrix_profile
