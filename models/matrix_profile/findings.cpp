#include <algorithm>
#include <cmath>

#include "compute/cpu/threads.hpp"
#include "models/matrix_profile/profile.hpp"

namespace orrery::matrix_profile {
namespace {

/// The starts near those that have been taken.
class Blocks {
public:
    Blocks(std::size_t count, std::size_t separation) : blocked_(count), separation_(separation) {}

    [[nodiscard]] bool has(std::size_t start) const { return blocked_[start]; }

    void take(std::size_t start) {
        const auto at = [&](std::size_t k) {
            return blocked_.begin() + static_cast<std::ptrdiff_t>(std::min(k, blocked_.size()));
        };
        std::fill(at(start - std::min(start, separation_)), at(start + separation_ + 1), true);
    }

private:
    std::vector<bool> blocked_;
    std::size_t separation_;
};

/// Hands out windows by rising `sign` × distance, and of equals the lowest start.
class Queue {
public:
    Queue(std::span<const double> distances, double sign, const std::function<bool(std::size_t)>& belongs)
        : later_{distances, sign} {
        for (std::uint32_t i = 0; i < distances.size(); ++i) {
            if (std::isfinite(distances[i]) && belongs(i)) heap_.push_back(i);
        }
        std::ranges::make_heap(heap_, later_);
    }

    /// Those that are passed over are gone.
    std::optional<std::size_t> next(const std::function<bool(std::size_t)>& is_free) {
        while (!heap_.empty()) {
            std::ranges::pop_heap(heap_, later_);
            const std::size_t start = heap_.back();
            heap_.pop_back();
            if (is_free(start)) return start;
        }
        return std::nullopt;
    }

private:
    struct Later {
        std::span<const double> distances;
        double sign;

        bool operator()(std::uint32_t a, std::uint32_t b) const {
            return std::pair(sign * distances[a], a) > std::pair(sign * distances[b], b);
        }
    } later_;
    std::vector<std::uint32_t> heap_;
};

/// +∞ for windows that are not regular, or are blocked.
std::vector<double> distances_from(const series::Windows& own, std::size_t start, const series::Windows& searched,
                                   const Blocks& blocks) {
    std::vector distances(searched.count(), HUGE_VAL);
    cpu::parallel_for(distances.size(), distances.size() * own.length / 4,
                      [&](std::size_t first, std::size_t end, std::size_t) {
                          for (std::size_t j = first; j < end; ++j) {
                              if (searched.is_regular(j) && !blocks.has(j))
                                  distances[j] = own.distance(start, searched, j);
                          }
                      });
    return distances;
}

}  // namespace

void publish_discords(const Setup& setup, const series::Windows& own, const Profile& profile, Sink& sink) {
    std::vector<std::int64_t> starts(setup.discords, -1), neighbours = starts;
    std::vector<double> distances(setup.discords, NAN);
    Blocks blocks(own.count(), setup.separation);
    Queue candidates(profile.distance, -1, [&](std::size_t i) { return own.is_regular(i); });
    for (std::size_t k = 0; k < setup.discords; ++k) {
        const auto worst = candidates.next([&](std::size_t i) { return !blocks.has(i); });
        if (!worst) break;
        blocks.take(*worst);
        starts[k] = static_cast<std::int64_t>(*worst);
        distances[k] = profile.distance[*worst];
        neighbours[k] = profile.index[*worst];
    }
    series::publish(sink, "discord_distance", distances, setup.discords);
    series::publish(sink, "discord_neighbor", neighbours, setup.discords);
    series::publish(sink, "discord_index", starts, setup.discords);
}

void publish_motifs(const Setup& setup, const series::Windows& own, const series::Windows& searched,
                    const Profile& profile, Sink& sink) {
    std::vector<std::int64_t> pairs(2 * setup.motifs, -1), matches(setup.motifs * setup.motif_matches, -1);
    std::vector<double> pair_distances(setup.motifs, NAN), match_distances(matches.size(), NAN);
    Blocks own_blocks(own.count(), setup.separation), other_blocks(searched.count(), setup.separation);
    Blocks& searched_blocks = setup.is_self_join() ? own_blocks : other_blocks;
    const auto neighbour = [&](std::size_t i) { return static_cast<std::size_t>(profile.index[i]); };
    Queue candidates(profile.distance, 1,
                     [&](std::size_t i) { return own.is_regular(i) && searched.is_regular(neighbour(i)); });

    for (std::size_t motif = 0; motif < setup.motifs; ++motif) {
        const auto best =
            candidates.next([&](std::size_t i) { return !own_blocks.has(i) && !searched_blocks.has(neighbour(i)); });
        if (!best) break;
        std::size_t p = *best, q = neighbour(p);
        if (setup.is_self_join() && q < p) std::swap(p, q);
        own_blocks.take(p);
        searched_blocks.take(q);
        pairs[2 * motif] = static_cast<std::int64_t>(p);
        pairs[2 * motif + 1] = static_cast<std::int64_t>(q);
        pair_distances[motif] = profile.distance[*best];
        if (setup.motif_matches == 0) continue;

        const double reach = std::max(setup.motif_radius * pair_distances[motif], 0.001 * std::sqrt(setup.window));
        const auto distances = distances_from(own, p, searched, searched_blocks);
        Queue near(distances, 1, [&](std::size_t j) { return distances[j] <= reach; });
        for (std::size_t slot = motif * setup.motif_matches; slot < (motif + 1) * setup.motif_matches; ++slot) {
            const auto match = near.next([&](std::size_t j) { return !searched_blocks.has(j); });
            if (!match) break;
            searched_blocks.take(*match);
            matches[slot] = static_cast<std::int64_t>(*match);
            match_distances[slot] = distances[*match];
        }
    }
    series::publish(sink, "motif_distance", pair_distances, setup.motifs);
    series::publish(sink, "motif_match_index", matches, setup.motifs);
    series::publish(sink, "motif_match_distance", match_distances, setup.motifs);
    series::publish(sink, "motif_pair", pairs, setup.motifs);
}

}  // namespace orrery::matrix_profile
