#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "compute/cpu/threads.hpp"
#include "models/series/windows.hpp"

/// Selects motifs and discords in order of distance.
namespace orrery::matrix_profile {

/// The window starts that are too close to one already selected.
class ExclusionZones {
public:
    ExclusionZones(std::size_t count, std::size_t separation) : blocked_(count), separation_(separation) {}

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

/// Finds the free window with the smallest `sign` × distance, and of equal ones the lowest start. A blocked window must
/// stay blocked, and no distance may improve. The heap holds only the best window of each range, which is searched
/// again once that window is blocked or its distance has become worse.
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
            if (is_free_(start) && sign_ * distances_[start] == heap_.front().first) return start;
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

/// The distances from window `start` to the windows from `first` on. They are +∞ for windows that are not regular, not
/// wanted, or farther than `radius`.
template <class IsWanted>
void distance_profile(const series::Windows& own, std::size_t start, const series::Windows& searched, std::size_t first,
                      IsWanted is_wanted, double radius, std::span<double> distances) {
    cpu::parallel_for(
        distances.size(), distances.size() * own.length / 4, [&](std::size_t begin, std::size_t end, std::size_t) {
            for (std::size_t k = begin; k < end; ++k) {
                const std::size_t j = first + k;
                distances[k] = HUGE_VAL;
                if (!searched.is_regular(j) || !is_wanted(j) || own.can_abandon_early(start, searched, j, radius))
                    continue;
                if (const double distance = own.distance(start, searched, j); distance <= radius)
                    distances[k] = distance;
            }
        });
}

}  // namespace orrery::matrix_profile
