#pragma once

#include <span>

#include "models/data/spline.hpp"

namespace orrery {

/// Resamples a model's curve as an instrument would: at other positions, and with finite resolution.
class SampledCurve {
public:
    /// Positions may be in any order; non-finite ones are dropped. Throws InputError if fewer than four remain.
    SampledCurve(std::span<const double> positions, std::span<const double> values);

    [[nodiscard]] double first() const { return knots_.front(); }
    [[nodiscard]] double last() const { return knots_.back(); }

    /// The spline convolved with a Gaussian whose full width at half maximum is `resolution`, truncated at the curve's
    /// ends.
    [[nodiscard]] double at(double position, double resolution) const;

private:
    std::vector<double> knots_;
    Spline spline_;
};

}  // namespace orrery
