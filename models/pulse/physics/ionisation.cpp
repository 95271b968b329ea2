#include "models/pulse/physics/ionisation.hpp"

#include <fmt/format.h>

#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/reading.hpp"

namespace orrery::pulse {
namespace {

constexpr double hartree = 27.211386246 * electron_charge, atomic_field = 5.14220674763e11,
                 atomic_time = 2.4188843266e-17;

/// The ADK rate (Ammosov, Delone and Krainov), with v = s² and s = |E|/κ³.
RateLaw tunnelling_rate(double potential, double index, bool resolves_carrier) {
    const double kappa = std::sqrt(2 * potential / hartree), n = 1 / kappa;
    const double size = potential / hartree / atomic_time * std::pow(4, n) / (n * std::tgamma(n + 1) * std::tgamma(n));
    RateLaw law{.scale = 2 / (epsilon0 * light_speed * index * squared(std::pow(kappa, 3) * atomic_field)),
                .offset = std::log(size) + (2 * n - 1) * std::numbers::ln2,
                .power = 0.5 - n,
                .barrier = 2.0 / 3,
                .least = 1e-6};
    if (!resolves_carrier) {  // The mean over a cycle is √(3s/π) of the peak.
        law.offset += std::log(3 / pi) / 2;
        law.power += 0.25;
    }
    return law;
}

double log_rate(const RateLaw& law, double v) {
    return law.offset + law.power * std::log(v) - law.barrier / std::sqrt(v);
}

/// ln W of Perelomov, Popov and Terent'ev over a cycle, with the sum over the photons as an integral and the Coulomb
/// factor of Popruzhenko et al. It goes from `tunnelling` to I^K as the Keldysh parameter γ rises.
double log_rate_at_any_keldysh(const RateLaw& tunnelling, double n, double gamma, double v) {
    const double root = std::hypot(1.0, gamma), angle = std::asinh(gamma);
    const double alpha = 2 * (angle - gamma / root), beta = 2 * gamma / root,
                 channels = 2 / std::numbers::sqrt3 * squared(gamma / root) * std::sqrt(beta / alpha) / (alpha + beta),
                 g = 1.5 / gamma * ((1 + 0.5 / squared(gamma)) * angle - root / (2 * gamma));
    RateLaw law = tunnelling;
    law.barrier *= g;
    return log_rate(law, v) + std::log(channels) + 1.5 * std::log(root) -
           2 * n * std::log1p(2 * gamma / std::numbers::e);
}

/// Fits a RateLaw to the PPT rate at three rates that span the range in which ionisation matters.
RateLaw general_rate(double potential, double index, double tunnelling_intensity, bool resolves_carrier) {
    constexpr std::array anchors{1e6, 1e10, 3e12};
    RateLaw law = tunnelling_rate(potential, index, false);
    const auto exact = [tunnelling = law, n = std::sqrt(hartree / (2 * potential)),
                        tunnelling_intensity](double log_v) {
        const double v = std::exp(log_v);
        return log_rate_at_any_keldysh(tunnelling, n, std::sqrt(tunnelling_intensity * tunnelling.scale / v), v);
    };
    std::array<double, 3> x{}, y{}, w{};  // ln v, 1/√v and ln W
    for (std::size_t k = 0; k < anchors.size(); ++k) {
        double low = -60, high = -2;
        for (int turn = 0; turn < 50; ++turn)
            (exact((low + high) / 2) < std::log(anchors[k]) ? low : high) = (low + high) / 2;
        // Keeps the points distinct even if the rate never reaches an anchor.
        x[k] = k > 0 ? std::max(low, x[k - 1] + 0.1) : low;
        y[k] = std::exp(-x[k] / 2);
        w[k] = exact(x[k]);
        // The mean of cos^2K over a cycle is about 1/√(π (K + ¼)).
        if (resolves_carrier) w[k] += std::log(pi * (0.25 + std::max((exact(x[k] + 1e-3) - w[k]) / 1e-3, 0.0))) / 2;
    }
    const auto bend = [&](const std::array<double, 3>& of) {
        return (of[2] - of[1]) / (x[2] - x[1]) - (of[1] - of[0]) / (x[1] - x[0]);
    };
    law.barrier = std::max(-bend(w) / bend(y), 0.0);
    law.power = (w[2] - w[0] + law.barrier * (y[2] - y[0])) / (x[2] - x[0]);
    law.offset = w[1] - law.power * x[1] + law.barrier * y[1];
    law.least = 1e-4 * std::exp(x[0]);
    return law;
}

/// σ I^K, scaled so that v = 1 gives a rate of 1/fs.
RateLaw multiphoton_rate(double cross_section, double photons) {
    constexpr double femtosecond = 1e-15;
    return {.scale = std::exp((std::log(cross_section) + std::log(femtosecond)) / photons),
            .offset = -std::log(femtosecond),
            .power = photons,
            .least = 1e-30};
}

}  // namespace

Ionisation::Ionisation(const Setting& keys, const std::optional<Gas>& gas, double omega, double index,
                       bool resolves_carrier) {
    // An absent table has no members.
    const Setting absent;
    const auto key = [&](const char* name) -> const Setting& { return keys.given ? keys[name] : absent; };
    const std::string model = key("model").given ? key("model").text() : "ppt";
    uses_adk = model == "adk";
    collision_rate = 1 / number_or(key("collision_time"), HUGE_VAL);
    const char* solid = "The ionisation of a solid";
    potential = gas ? number_or(key("potential"), gas->potential) : required(key("potential"), solid).number();
    if (potential < 0.05 * electron_charge || potential > 1e4 * electron_charge)
        key("potential")
            .refuse(fmt::format("{:.3g} eV is not a plausible ionisation potential", potential / electron_charge),
                    R"(Give its unit, as in "9 eV".)");
    neutrals = gas && !key("density").given ? gas->density * (gas->ionising_share * Gas::molecules)
                                            : Real(required(key("density"), solid).number());
    tunnelling_intensity = light_speed * index * potential * critical_density(omega);

    if (uses_adk) {
        rate = tunnelling_rate(potential, index, resolves_carrier);
    } else if (model == "ppt") {
        rate = general_rate(potential, index, tunnelling_intensity, resolves_carrier);
    } else if (resolves_carrier) {
        key("model").refuse("`multiphoton` is a rate for envelopes, and this element resolves the field",
                            R"(Use "ppt" or "adk", or set propagation = "envelope".)");
    } else {
        rate = multiphoton_rate(
            required(key("cross_section"), "The model `multiphoton`").number(),
            key("photons").given ? as_real(key("photons").count()) : std::ceil(potential / (hbar * omega)));
    }
    rate.offset += std::log(number_or(key("factor"), 1));
}

double Ionisation::effect(double intensity, double duration, double length, double omega) const {
    // The rate laws fail beyond v = 1, where ionisation is complete anyway.
    const double v = std::min(rate.scale * intensity, 1.0);
    if (!(v >= rate.least)) return 0;
    const double fraction = std::min(std::exp(log_rate(rate, v)) * duration, 1.0),
                 column = fraction * Profiles(neutrals).most(0) * length;
    return std::max({fraction, column * omega / (2 * light_speed * critical_density(omega)),
                     column * potential / (intensity * duration)});
}

}  // namespace orrery::pulse
