#pragma once

#include <optional>

#include "models/matrix_profile/join.hpp"

/// Turns the neighbours of a join into distances and motifs.
namespace orrery::matrix_profile {

/// The distance is +∞ and the index −1 where there is no neighbour.
struct Profile {
    std::vector<double> distance;
    std::vector<std::int64_t> index;
};

/// Where a window's neighbours may lie.
enum class Side : std::uint8_t { left, right, anywhere };

/// The profile among regular windows. Each distance is recomputed directly.
Profile evaluate(const series::Windows& own, const series::Windows& searched, std::vector<std::int64_t> neighbours);

/// The profile with the pairs that include a flat window. Returns nothing if there are none, or `flat` is "skip".
std::optional<Profile> with_flat_pairs(const Profile& regular, const Setup& setup, const series::Windows& own,
                                       const series::Windows& searched, Side side);

/// Sets `left` to the elementwise minimum of the two.
void take_minimum(Profile& left, const Profile& right);

void publish_motifs(const Setup& setup, const series::Windows& own, const series::Windows& searched,
                    const Profile& profile, Sink& sink);

}  // namespace orrery::matrix_profile
