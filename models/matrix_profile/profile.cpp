#include "models/matrix_profile/profile.hpp"

#include <algorithm>
#include <cmath>

#include "compute/cpu/threads.hpp"
#include "models/series/wide_windows.hpp"

namespace orrery::matrix_profile {
namespace {

using series::State;

std::vector<std::uint32_t> starts_in(State state, const series::Windows& windows) {
    std::vector<std::uint32_t> starts;
    const auto begin = windows.states.begin(), end = windows.states.end();
    for (auto at = std::find(begin, end, state); at != end; at = std::find(at + 1, end, state))
        starts.push_back(static_cast<std::uint32_t>(at - begin));
    return starts;
}

}  // namespace

Profile evaluate(const series::Windows& own, const series::Windows& searched, std::vector<std::int64_t> neighbours) {
    Profile profile{std::vector<double>(own.count()), std::move(neighbours)};
    if (own.on_device) own.on_device->distances_to(*searched.on_device, profile.index, profile.distance);
    const std::size_t operations = own.count() * (own.on_device ? 1 : own.length / 4);
    cpu::parallel_for(own.count(), operations, [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t i = first; i < end; ++i) {
            if (profile.index[i] < 0) {
                profile.distance[i] = HUGE_VAL;
            } else if (!own.on_device) {
                profile.distance[i] = own.distance(i, searched, static_cast<std::size_t>(profile.index[i]));
            }
        }
    });
    return profile;
}

std::optional<Profile> with_flat_pairs(const Profile& regular, const Setup& setup, const series::Windows& own,
                                       const series::Windows& searched, Side side) {
    if (!setup.flats_match) return std::nullopt;
    const std::vector<std::uint32_t> flats = starts_in(State::flat, searched);
    std::vector<std::uint32_t> regulars;
    if (std::ranges::find(own.states, State::flat) != own.states.end()) regulars = starts_in(State::regular, searched);
    if (flats.empty() && regulars.empty()) return std::nullopt;
    Profile profile = regular;
    const double to_flat = std::sqrt(setup.window);

    cpu::parallel_for(own.count(), 8 * own.count(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t i = first; i < end; ++i) {
            const auto offer = [&](std::int64_t j, double distance) {
                if (std::pair(distance, j) < std::pair(profile.distance[i], profile.index[i]))
                    std::tie(profile.distance[i], profile.index[i]) = std::pair(distance, j);
            };
            const auto offer_lowest = [&](const std::vector<std::uint32_t>& starts, double distance) {
                if (starts.empty()) return;
                if (!setup.is_self_join() || (side != Side::right && starts[0] + setup.exclusion < i)) {
                    offer(starts[0], distance);
                } else if (side != Side::left && starts.back() > i + setup.exclusion) {
                    offer(*std::ranges::upper_bound(starts, i + setup.exclusion), distance);
                }
            };
            if (own.states[i] != State::gap) offer_lowest(flats, own.is_regular(i) ? to_flat : 0);
            if (own.states[i] == State::flat) offer_lowest(regulars, to_flat);
        }
    });
    return profile;
}

void take_minimum(Profile& left, const Profile& right) {
    cpu::parallel_for(left.index.size(), left.index.size(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t i = first; i < end; ++i) {
            if (right.distance[i] >= left.distance[i]) continue;
            left.distance[i] = right.distance[i];
            left.index[i] = right.index[i];
        }
    });
}

}  // namespace orrery::matrix_profile
