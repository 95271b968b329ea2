#pragma once

#include "models/gross_pitaevskii/setup/box.hpp"

/// Detects aliasing of a formula along one axis, by oversampling it. The formulas must depend only on position.
namespace orrery::gp {

struct Sampling {
    bool is_aliased = false;
    bool has_jump = false;  ///< A slow spectral tail, which no number of points removes.
    double missed = 0;      ///< The fraction of the norm, or of a feature, that the grid misses.

    /// The factor on the points that would resolve it with a margin; 0 if no reasonable one would. Computed if the
    /// formula is aliased, or with `wants_factor`.
    std::size_t factor = 1;
};

/// `noise` is the fraction of the norm that is white noise.
Sampling sampling_of_state(const Box& box, std::size_t axis, const Vector& state, bool wants_factor, double noise = 0);

/// For one real summand of V, G or the pump. Errors below `negligible` are ignored.
Sampling sampling_of_term(const Box& box, std::size_t axis, const Real& term, bool wants_factor, double negligible);

/// Whether data has the flat spectrum of noise or of a jump, near the largest wave number.
bool has_flat_tail(const Box& box, std::size_t axis, const Vector& state);

/// The widest range of a real or imaginary part, on some lines along the axis.
double range_of(const Box& box, std::size_t axis, const Vector& formula);

/// How far a formula is from periodic: its difference between the first face and one box length further.
struct Mismatch {
    double largest = 0;   ///< Infinite if it is undefined there.
    double relative = 0;  ///< Root mean square, relative to the formula's size at the face.
};
Mismatch mismatch_across(const Box& box, std::size_t axis, const Vector& formula);

}  // namespace orrery::gp
