#pragma once

#include "models/estimation/algebra.hpp"

namespace orrery::estimation {

/// How a belief stores its covariance P.
enum class Form : std::uint8_t {
    root,        ///< The Cholesky factor L of P = L L' (a square-root filter).
    covariance,  ///< P itself: a fifth of the work, but inaccurate with a wide prior.
};

struct Belief {
    Reals mean;
    RealMatrix covariance;  ///< P or its Cholesky factor, according to `form`.
    Form form = Form::root;

    /// The inverse of `cells`: the mean, followed by the packed lower triangle.
    static Belief from_cells(const Reals& cells, std::size_t states, Form form);
    static std::size_t cell_count(std::size_t states) { return states + triangle_size(states); }

    [[nodiscard]] Reals cells() const;
    [[nodiscard]] Belief in(Form wanted) const;
    [[nodiscard]] Reals deviations() const;
    [[nodiscard]] Real correlation(std::size_t i, std::size_t j) const;

    /// Returns 1 or 0.
    [[nodiscard]] Real is_finite() const;
};

Belief select(const Real& condition, const Belief& unless_zero, const Belief& if_zero);

/// What the smoother stores for each step. Write the state as mean + L ξ, with ξ standard normal. Then ξ of the
/// previous step is
///     offset + gain ξ + noise η,
/// where η is independent of all later measurements. The rotations that triangularise the filter's square roots produce
/// these terms, so the backward pass needs no inverse and no subtraction, and its rounding errors only shrink.
struct SmootherLink {
    Reals offset;
    RealMatrix gain, noise;

    /// The link of a step that changes nothing.
    static SmootherLink identity(std::size_t states);

    static SmootherLink from_cells(const Reals& cells, std::size_t states);
    static std::size_t cell_count(std::size_t states) { return Belief::cell_count(states) + states * states; }
    [[nodiscard]] Reals cells() const;

    /// The belief in the previous step's ξ, given the belief in this step's.
    [[nodiscard]] Belief previous_belief(const Belief& draws) const;
};

SmootherLink select(const Real& condition, const SmootherLink& unless_zero, const SmootherLink& if_zero);

}  // namespace orrery::estimation
