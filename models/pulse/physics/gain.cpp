#include "models/pulse/physics/gain.hpp"

#include <cmath>

#include "models/pulse/physics/constants.hpp"
#include "models/pulse/setup/reading.hpp"

namespace orrery::pulse {
namespace {

std::function<double(double)> measured_line(const Setting& keys, const Curve& curve) {
    forbid(keys, {"gain_wavelength", "gain_bandwidth"}, "the curve of `lineshape` already determines this",
           "Remove one.");
    const auto [least, most] = std::ranges::minmax(curve.columns[0]);
    if (least < 0 || most == 0)
        keys["lineshape"].refuse(least < 0 ? "the line is negative in some row" : "the line is zero everywhere",
                                 "Keep it at 0 or above, with a peak. Absorption goes in `loss`.");
    return [curve, peak = most](double omega) { return omega > 0 ? curve(wavelength_of(omega)) / peak : 0; };
}

}  // namespace

Gain::Gain(const Setting& keys, Real small_signal, double omega, std::vector<std::string>& notes)
    : peak(std::move(small_signal)),
      is_fluence(keys["saturation_fluence"].given),
      is_average(keys["saturation"].text() == "average") {
    require_one_of(keys, "saturation_energy", "saturation_fluence", true);
    saturation = number_or(keys[is_fluence ? "saturation_fluence" : "saturation_energy"], 0);
    if (keys["lineshape"].is_data()) {
        line = measured_line(keys, curve.emplace(wavelength_curve(keys["lineshape"], notes)));
        return;
    }
    const double centre = keys["gain_wavelength"].given ? read_omega(keys["gain_wavelength"]) : omega;
    const double half_width = centre * number_or(keys["gain_bandwidth"], HUGE_VAL) / wavelength_of(centre) / 2;
    line = [=, is_gaussian = keys["lineshape"].text() == "gaussian"](double at) {
        const double x2 = squared((at - centre) / half_width);
        return is_gaussian ? std::exp2(-x2) : 1 / (1 + x2);
    };
}

}  // namespace orrery::pulse
