#pragma once

#include "models/matrix_profile/profile.hpp"

/// A join in which one series has only a few windows, as when a pattern is sought in a recording. Each of those is
/// correlated with the other series by FFT (Mueen's MASS, with overlap-save), in float64 on the CPU.
namespace orrery::matrix_profile {

/// Whether that is quicker than the join by diagonals.
bool is_search(const Setup& setup, const Target& target);

/// The profiles among regular windows: of the `patterns`, and of the `recording`. The latter may have sliding moments.
/// `poll` gets the fraction that is done.
std::pair<Profile, Profile> search(const series::Windows& patterns, series::Windows& recording,
                                   const std::function<void(double)>& poll);

}  // namespace orrery::matrix_profile
