#pragma once

#include "models/pulse/validity/coverage.hpp"

/// Checks for an element that resolves the carrier. Each message begins with `where`.
namespace orrery::pulse {

/// Reports incoming energy outside the band.
Finding cut_by_band(const Setup& setup, const Element& element, const Spectrum& spectrum, const std::string& where);

/// Reports energy near an end of the band. `duration` is energy / peak power.
Finding at_band_edge(const Setup& setup, const Element& element, const Spectrum& spectrum, double duration,
                     const std::string& where);

/// Reports a crystal that is phase matched for a wave outside its band.
Finding wave_outside_band(const Setup& setup, const Element& element, const TimeGrid& grid);

/// Reports a continuous wave whose carrier, and so its harmonics, are not periodic in the window.
Finding carrier_not_periodic(const Setup& setup, const Element& element, const TimeGrid& grid);

}  // namespace orrery::pulse
