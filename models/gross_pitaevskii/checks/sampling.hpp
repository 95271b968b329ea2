#pragma once

#include "models/gross_pitaevskii/setup/box.hpp"

/// What the grid's points make of a formula along one axis, seen from samples between them. Formulas are of the point
/// alone.
namespace orrery::gp {

struct Sampling {
    bool is_aliased = false;
    bool has_jump = false;  ///< A slow spectral tail, which no number of points removes.
    double missed = 0;      ///< As a share of the whole.

    /// How many times as many points would hold it with room to spare; 0 if no reasonable number would. It is
    /// sought if the formula is aliased, or with `wants_factor`.
    std::size_t factor = 1;
};

/// `noise` is the share of the norm that white noise has.
Sampling sampling_of_state(const Box& box, std::size_t axis, const Vector& state, bool wants_factor, double noise = 0);

/// Of one real summand of V, G or the pump. What the points miss does not count if it is below `negligible`.
Sampling sampling_of_term(const Box& box, std::size_t axis, const Real& term, bool wants_factor, double negligible);

/// Whether data has the flat spectrum of noise or of a jump, near the largest wave number.
bool has_flat_tail(const Box& box, std::size_t axis, const Vector& state);

/// The widest range of a real or imaginary part, on some lines along the axis.
double range_of(const Box& box, std::size_t axis, const Vector& formula);

/// How the formula near the first face differs from that one box length on.
struct Mismatch {
    double largest = 0;   ///< Infinite if it has no value there.
    double relative = 0;  ///< In the mean square, against the formula's size at the face.
};
Mismatch mismatch_across(const Box& box, std::size_t axis, const Vector& formula);

}  // namespace orrery::gp
