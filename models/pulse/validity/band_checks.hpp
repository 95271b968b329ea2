#pragma once

#include "models/pulse/validity/coverage.hpp"

/// Checks of an element that resolves the carrier. Each cause begins with `where`.
namespace orrery::pulse {

/// Of the light that enters.
Finding cut_by_band(const Setup& setup, const Element& element, const Spectrum& light, const std::string& where);

/// `duration` is the energy over the peak power.
Finding at_band_edge(const Setup& setup, const Element& element, const Spectrum& light, double duration,
                     const std::string& where);

/// Of a crystal that is cut to make a wave outside its band.
Finding wave_outside_band(const Setup& setup, const Element& element, const TimeGrid& grid);

/// Of continuous light whose carrier does not fit the window, so that its harmonics do not either.
Finding carrier_not_periodic(const Setup& setup, const Element& element, const TimeGrid& grid);

}  // namespace orrery::pulse
