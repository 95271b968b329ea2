#include "models/pulse/materials/crystal.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/pulse/materials/sellmeier.hpp"
#include "models/pulse/physics/constants.hpp"
#include "models/pulse/setup/reading.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

using Interaction = Crystal::Interaction;

struct Uniaxial {
    Sellmeier ordinary, extraordinary;
    std::optional<std::array<double, 3>> tensor;  ///< d₂₂, d₃₁ and d₃₃ in pm/V.
    double n2 = 0;                                ///< From DeSalvo et al. (1996), at 1064 nm.

    /// The extraordinary wave at θ to the optic axis.
    [[nodiscard]] Material cut_at(double theta) const {
        return {ordinary.dispersion(
            [*this, along = squared(std::cos(theta)), across = squared(std::sin(theta))](double omega) {
                const Jet o = raised(ordinary(omega), -1), e = raised(extraordinary(omega), -1);
                return raised({along * o.value + across * e.value, along * o.slope + across * e.slope,
                               along * o.curvature + across * e.curvature},
                              -0.5);
            })};
    }
};

/// n² = a₁ + b₁f + (a₂ + b₂f)/(λ² − (a₃ + b₃f)²) + (a₄ + b₄f)/(λ² − a₅²) − a₆λ², of Gayer et al. (2008).
Sellmeier niobate_wave(const std::array<double, 6>& a, const std::array<double, 4>& b, double kelvins) {
    const double celsius = kelvins - 273.15, f = (celsius - 24.5) * (celsius + 570.82);
    const std::vector<double> poles{squared(a[2] + b[2] * f), squared(a[4])},
        strengths{(a[1] + b[1] * f) / poles[0], (a[3] + b[3] * f) / poles[1]};
    return {"mgo-linbo3", strengths, poles, 0.5, 4, a[0] + b[0] * f - strengths[0] - strengths[1], a[5]};
}

Uniaxial read_custom_crystal(const Setting& key) {
    forbid(key, {"b", "c", "range"}, "a crystal has two indices", "Give { o = { b, c, range }, e = { b, c, range } }.");
    Uniaxial own{read_sellmeier(required(key["o"], "A crystal of your own")),
                 read_sellmeier(required(key["e"], "A crystal of your own"))};
    own.ordinary.shortest = own.extraordinary.shortest = std::max(own.ordinary.shortest, own.extraordinary.shortest);
    own.ordinary.longest = own.extraordinary.longest = std::min(own.ordinary.longest, own.extraordinary.longest);
    if (own.ordinary.shortest >= own.ordinary.longest)
        key["e"]["range"].refuse("the ranges of `o` and `e` do not overlap", "Give both for the same wavelengths.");
    return own;
}

Uniaxial read_uniaxial(const Setting& keys) {
    const Setting& key = required(keys["material"], "A crystal");
    if (key.is_text() && key.text() == "mgo-linbo3") {
        constexpr double hottest = 1000;
        const double kelvins = number_or(keys["temperature"], 297.65);
        if (kelvins > hottest)
            keys["temperature"].refuse("the index of lithium niobate is not known at this temperature",
                                       "Give it in K, under 1000.");
        return {niobate_wave({5.653, 0.1185, 0.2091, 89.61, 10.85, 0.0197}, {7.941e-7, 3.134e-8, -4.641e-9, -2.188e-6},
                             kelvins),
                niobate_wave({5.756, 0.0983, 0.2020, 189.32, 12.52, 0.0132}, {2.860e-6, 4.700e-8, 6.113e-8, 1.516e-4},
                             kelvins),
                {{2.46, 4.64, 26}},
                9.33e-20};
    }
    if (key.is_text() && key.text() != "bbo")
        key.refuse(fmt::format("`{}` is not a known crystal", key.text()),
                   "Use one of: " + joined(crystal_names()) + ", or give { o = …, e = … }.");
    forbid(keys, {"temperature"}, "the index of this crystal is known at one temperature only", "Remove this.");
    if (!key.is_text()) return read_custom_crystal(key);
    return {{"bbo", {0.90291, 0.83155, 0.76536}, {0.003926, 0.018786, 60.01}, 0.19, 5},
            {"bbo", {1.151075, 0.21803, 0.656}, {0.007142, 0.02259, 263}, 0.19, 5},
            {{2.2, 0.04, 0.04}},
            2.78e-20};
}

/// Δk = k₃ − k₁ − k₂
double mismatch_of(const Dispersion& extraordinary, const Dispersion& ordinary, Interaction interaction, double first,
                   double second) {
    return extraordinary(first + second).value -
           (interaction == Interaction::eee ? extraordinary : ordinary)(first).value -
           (interaction == Interaction::ooe ? ordinary : extraordinary)(second).value;
}

/// The three waves that `phase_match` names.
class WaveTriple {
public:
    WaveTriple(const Setting& key, const Uniaxial& crystal, Interaction interaction)
        : key_(key), crystal_(crystal), ordinary_(crystal.ordinary.of_solid()), interaction_(interaction) {
        if (key.items.size() != 2)
            key.refuse("this takes the two longer wavelengths", R"(To double 800 nm, give ["800 nm", "800 nm"].)");
        first_ = read_omega(key.items[0]);
        second_ = read_omega(key.items[1]);
        for (const double omega : {first_, second_, first_ + second_}) {
            if (!ordinary_.covers(omega))
                key.refuse(
                    fmt::format("phase matching cannot be computed, as the wave at {} is outside the range of {}",
                                format_quantity(wavelength_of(omega), "m"), ordinary_.with_range()),
                    "Use other wavelengths, or another crystal.");
        }
    }

    [[nodiscard]] std::array<double, 2> longer_waves() const { return {first_, second_}; }

    [[nodiscard]] double mismatch(double theta) const {
        return mismatch_of(crystal_.cut_at(theta).dispersion, ordinary_, interaction_, first_, second_);
    }

    /// The smallest angle at which Δk = 0.
    [[nodiscard]] double matched_angle() const {
        constexpr int degrees = 90;
        for (int degree = 0; degree < degrees; ++degree) {
            double low = pi / 180 * degree, high = pi / 180 * (degree + 1);
            const double at_low = mismatch(low);
            if (at_low * mismatch(high) > 0) continue;
            for (int turn = 0; turn < 56; ++turn)
                (at_low * mismatch((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
            return low;
        }
        key_.refuse(fmt::format("no angle gives a phase match in {}: Δk runs from {:.3g} /m at 0° to {:.3g} /m at 90°",
                                ordinary_.name, mismatch(0), mismatch(pi / 2)),
                    "Use other wavelengths or another `interaction`, or give `theta` and a `poling_period`.");
    }

private:
    const Setting& key_;
    const Uniaxial& crystal_;
    Dispersion ordinary_;
    Interaction interaction_;
    double first_ = 0, second_ = 0;
};

/// d_eff at the optimal azimuth.
double effective_d(const std::array<double, 3>& tensor, Interaction interaction, double theta) {
    constexpr double picometre = 1e-12;
    const auto [d22, d31, d33] = tensor;
    if (interaction == Interaction::eee) return picometre * d33;
    return picometre * (interaction == Interaction::ooe ? d22 * std::cos(theta) + d31 * std::sin(theta)
                                                        : d22 * squared(std::cos(theta)));
}

}  // namespace

Crystal::Crystal(const Setting& keys, std::size_t components) {
    const Uniaxial uniaxial = read_uniaxial(keys);
    const std::string& name = required(keys["interaction"], "A crystal").text();
    if (name != "eee") interaction = name == "ooe" ? Interaction::ooe : Interaction::oee;
    if (components == 1 && name != "eee")
        keys["interaction"].refuse(fmt::format("`{}` needs two polarisations, and the light has one", name),
                                   R"(Give a pulse a `polarisation` ("y" is the ordinary wave), or use "eee".)");

    require_one_of(keys, "phase_match", name == "eee" ? "poling_period" : "theta", name == "eee");
    theta = number_or(keys["theta"], pi / 2);
    if (theta > pi * (1 + 1e-12))
        keys["theta"].refuse(fmt::format("{} rad is over 180°", theta), R"(Give its unit, as in "29.2 deg".)");
    if (keys["poling_period"].given) poling_period = keys["poling_period"].number();
    if (keys["phase_match"].given) {
        const WaveTriple mixing(keys["phase_match"], uniaxial, interaction);
        matched = mixing.longer_waves();
        if (name != "eee") {
            theta = mixing.matched_angle();
        } else if (mixing.mismatch(theta) != 0) {
            poling_period = 2 * pi / std::abs(mixing.mismatch(theta));
        }
    }
    waves = {uniaxial.cut_at(theta), Material{uniaxial.ordinary.of_solid()}};
    for (Material& wave : waves) wave.n2 = uniaxial.n2;
    across_axis = {uniaxial.extraordinary.of_solid()};
    d = keys["d_eff"].given || !uniaxial.tensor ? required(keys["d_eff"], "A crystal of your own").number()
                                                : effective_d(*uniaxial.tensor, interaction, theta);
    if (std::abs(d) > 1e-6)
        keys["d_eff"].refuse(fmt::format("{} m/V is far too large for a crystal", d),
                             R"(Give its unit, as in "2 pm/V".)");
}

double Crystal::mismatch(double first, double second) const {
    const double bare = std::abs(mismatch_of(waves[0].dispersion, waves[1].dispersion, interaction, first, second));
    return std::abs(bare - (poling_period ? 2 * pi / *poling_period : 0));
}

double Crystal::walk_off(double omega) const {
    return squared(waves[0].index(omega)) / 2 *
           (1 / squared(across_axis.index(omega)) - 1 / squared(waves[1].index(omega))) * std::sin(2 * theta);
}

std::vector<std::string> crystal_names() {
    return {"bbo", "mgo-linbo3"};
}

}  // namespace orrery::pulse
