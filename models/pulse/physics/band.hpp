#pragma once

#include "models/pulse/materials/material.hpp"
#include "models/pulse/physics/time_grid.hpp"

namespace orrery::pulse {

/// The range of frequencies that a carrier-resolved element propagates.
struct Band {
    /// It must lie within the range of `dispersion`.
    Band(const Setting& key, const Dispersion& dispersion);

    [[nodiscard]] bool holds(double omega) const { return omega >= low * (1 - slack) && omega <= high * (1 + slack); }

    /// A quarter of the shortest period, so that the cubic term does not alias into the band.
    [[nodiscard]] double longest_time_step() const { return pi / (2 * high); }
    [[nodiscard]] bool is_resolved_by(const TimeGrid& grid) const {
        return grid.points > 1 && grid.step() <= longest_time_step() * (1 + slack);
    }

    /// Throws InputError, giving the number of points that this window needs.
    [[noreturn]] void refuse_as_coarse(const TimeGrid& grid) const;

    double low = 0, high = 0;  ///< In ω.
    Place place;

private:
    /// A frequency on the edge of the band counts as inside, despite rounding.
    static constexpr double slack = 1e-12;
};

}  // namespace orrery::pulse
