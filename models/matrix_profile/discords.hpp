#pragma once

#include "models/matrix_profile/profile.hpp"

/// Each `profile` here covers regular windows only. A flat neighbour caps every distance at √m, which would hide the
/// discords.
namespace orrery::matrix_profile {

/// In order of decreasing distance. There may be fewer than requested.
struct Discords {
    std::vector<std::int64_t> starts, neighbours;
    std::vector<double> distances;
};

Discords discords_of(const Setup& setup, const series::Windows& own, const Profile& profile);

/// The exact discords, from a profile of upper bounds. Returns nothing if finding them would take too long.
std::optional<Discords> confirmed_discords(const Setup& setup, const series::Windows& own,
                                           const series::Windows& searched, Profile profile);

/// Reports a float32 join whose largest distance is wrong by over 1 %. Corrects the distances that it checks.
std::optional<Violation> float32_violation(const Setup& setup, const series::Windows& own,
                                           const series::Windows& searched, Profile& profile);

void publish_discords(const Setup& setup, Discords discords, Sink& sink);

}  // namespace orrery::matrix_profile
