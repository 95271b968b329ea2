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

/// Finds the free window with the least `sign` × distance, and of equals the lowest start. A window that is not free
/// must never become so. Only the best of each stretch is kept in order, and found anew once it is not free.
template <class IsFree>
class Ranking {
public:
    Ranking(std::span<const double> distances, double sign, IsFree is_free)
        : distances_(distances), sign_(sign), is_free_(is_free), heap_(divide_up(distances.size(), stretch)) {
        cpu::parallel_for(heap_.size(), distances.size(), [&](std::size_t first, std::size_t end, std::size_t) {
            for (std::size_t k = first; k < end; ++k) heap_[k] = best_of(k);
        });
        std::ranges::make_heap(heap_, std::greater());
    }

    std::optional<std::size_t> best() {
        while (heap_.front().first < HUGE_VAL) {
            const std::size_t start = heap_.front().second;
            if (is_free_(start)) return start;
            std::ranges::pop_heap(heap_, std::greater());
            heap_.back() = best_of(start / stretch);
            std::ranges::push_heap(heap_, std::greater());
        }
        return std::nullopt;
    }

private:
    static constexpr std::size_t stretch = 256;

    using Entry = std::pair<double, std::size_t>;

    [[nodiscard]] Entry best_of(std::size_t k) const {
        Entry found(HUGE_VAL, 0);
        for (std::size_t i = k * stretch; i < std::min((k + 1) * stretch, distances_.size()); ++i) {
            if (sign_ * distances_[i] < found.first && std::isfinite(distances_[i]) && is_free_(i))
                found = {sign_ * distances_[i], i};
        }
        return found;
    }

    std::span<const double> distances_;
    double sign_;
    IsFree is_free_;
    std::vector<Entry> heap_;
};

/// +∞ for windows that are not regular, are blocked, or are beyond `reach`.
void measure_from(const series::Windows& own, std::size_t start, const series::Windows& searched, const Blocks& blocks,
                  double reach, std::vector<double>& distances) {
    distances.resize(searched.count());
    cpu::parallel_for(
        distances.size(), distances.size() * own.length / 4, [&](std::size_t first, std::size_t end, std::size_t) {
            for (std::size_t j = first; j < end; ++j) {
                distances[j] = HUGE_VAL;
                if (!searched.is_regular(j) || blocks.has(j) || own.is_plainly_beyond(start, searched, j, reach))
                    continue;
                if (const double distance = own.distance(start, searched, j); distance <= reach)
                    distances[j] = distance;
            }
        });
}

}  // namespace

void publish_discords(const Setup& setup, const series::Windows& own, const Profile& profile, Sink& sink) {
    std::vector<std::int64_t> starts(setup.discords, -1), neighbours = starts;
    std::vector<double> distances(setup.discords, NAN);
    Blocks blocks(own.count(), setup.separation);
    Ranking candidates(profile.distance, -1, [&](std::size_t i) { return own.is_regular(i) && !blocks.has(i); });
    for (std::size_t k = 0; k < setup.discords; ++k) {
        const auto worst = candidates.best();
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
    Ranking candidates(profile.distance, 1, [&](std::size_t i) {
        return own.is_regular(i) && searched.is_regular(neighbour(i)) && !own_blocks.has(i) &&
               !searched_blocks.has(neighbour(i));
    });

    std::vector<double> distances;
    for (std::size_t motif = 0; motif < setup.motifs; ++motif) {
        const auto best = candidates.best();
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
        measure_from(own, p, searched, searched_blocks, reach, distances);
        Ranking near(distances, 1, [&](std::size_t j) { return !searched_blocks.has(j); });
        for (std::size_t slot = motif * setup.motif_matches; slot < (motif + 1) * setup.motif_matches; ++slot) {
            const auto match = near.best();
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
