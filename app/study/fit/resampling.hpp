#pragma once

#include <span>

#include "models/data/spline.hpp"

namespace orrery {

/// A model's curve as an instrument sees it: at other positions, and blurred.
class SampledCurve {
public:
    /// The positions come in any order; those that are not finite are left out. Throws InputError if under four remain.
    SampledCurve(std::span<const double> positions, std::span<const double> values);

    [[nodiscard]] double first() const { return knots_.front(); }
    [[nodiscard]] double last() const { return knots_.back(); }

    /// The mean of the spline under a Gaussian of this full width at half maximum, as far as the curve reaches.
    [[nodiscard]] double at(double position, double resolution) const;

private:
    std::vector<double> knots_;
    Spline spline_;
};

}  // namespace orrery
