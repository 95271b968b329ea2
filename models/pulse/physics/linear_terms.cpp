#include "models/pulse/physics/linear_terms.hpp"

#include "models/pulse/physics/profiles.hpp"

namespace orrery::pulse {
namespace {

/// x^order/order!
double taylor_term(double x, std::size_t order) {
    double term = 1;
    for (std::size_t k = 1; k <= order; ++k) term *= x / as_real(k);
    return term;
}

/// High powers of Δ would overflow float64, so Δ is measured in this unit and each β is scaled to match.
constexpr double unit_offset = 1e14;

Real scaled_beta(Real beta, std::size_t order) {
    for (std::size_t k = 0; k < order; k += 10)
        beta = beta * std::pow(unit_offset, as_real(std::min<std::size_t>(order - k, 10)));
    return beta;
}

}  // namespace

std::vector<LinearTerm> phase_terms(const Element& element) {
    const Medium& medium = *element.medium;
    const double reference = element.omega;
    std::vector<LinearTerm> terms;
    // An envelope's phase is measured from ω_r. A field keeps its carrier-envelope slip, and so measures from ω = 0.
    const auto in_frame_of = [&](const Dispersion& beta) {
        const Jet there = beta(reference);
        return [slope = there.slope, reference, offset = medium.band ? there.slope * reference : there.value](
                   const Dispersion& wave, double omega) {
            return wave(omega).value - offset - slope * (omega - reference);
        };
    };
    if (medium.dispersion) {
        terms.push_back({1, [&medium, in_frame = in_frame_of(*medium.dispersion)](std::size_t component, double omega) {
                             return in_frame(
                                 medium.crystal ? medium.crystal->waves[component].dispersion : *medium.dispersion,
                                 omega);
                         }});
    }
    if (const auto& gas = medium.gas) {
        terms.push_back({gas->density, [&beta = gas->filling, in_frame = in_frame_of(gas->filling)](
                                           std::size_t, double omega) { return in_frame(beta, omega); }});
    }
    for (std::size_t order = 2; order < medium.betas.size() + 2; ++order) {
        terms.push_back({scaled_beta(medium.betas[order - 2], order), [=](std::size_t, double omega) {
                             return taylor_term((omega - reference) / unit_offset, order);
                         }});
    }
    const auto half = [](std::size_t component) { return (component == 0 ? 0.5 : -0.5) / light_speed; };
    terms.push_back({medium.birefringence, [=](std::size_t component, double) { return half(component) * reference; }});
    terms.push_back({medium.group_birefringence,
                     [=](std::size_t component, double omega) { return half(component) * (omega - reference); }});
    std::erase_if(terms, [](const LinearTerm& term) { return term.coefficient.is(0); });
    return terms;
}

std::vector<LinearTerm> loss_terms(const Element& element) {
    const Medium& medium = *element.medium;
    std::vector<LinearTerm> terms{{medium.loss, [](std::size_t, double) { return 0.5; }}};
    if (medium.loss_curve) {
        terms.push_back({1, [&curve = *medium.loss_curve](std::size_t, double omega) {
                             return curve(omega > 0 ? wavelength_of(omega) : HUGE_VAL) / 2;
                         }});
    }
    if (const auto& gas = medium.gas; gas && gas->bore && gas->bore->is_lossy) {
        terms.push_back({1, [&gas](std::size_t, double omega) {
                             return gas->bore->loss(std::clamp(omega, gas->empty.low, gas->empty.high)) / 2;
                         }});
    }
    if (const auto& gain = medium.gain; gain && !gain->saturates())
        terms.push_back({gain->peak, [&gain](std::size_t, double omega) { return -gain->line(omega) / 2; }});
    std::erase_if(terms, [](const LinearTerm& term) { return term.coefficient.is(0); });
    return terms;
}

std::function<double(double)> curvature_of(const Element& element) {
    const Medium& medium = *element.medium;
    std::vector<double> betas;
    for (std::size_t k = 0; k < medium.betas.size(); ++k)
        betas.push_back(Profiles(scaled_beta(medium.betas[k], k))(0, 0));
    return [&medium, betas, centre = element.omega](double omega) {
        double sum = medium.dispersion ? (*medium.dispersion)(omega).curvature : 0;
        if (medium.gas) sum += medium.material->dispersion(omega).curvature;
        for (std::size_t k = 0; k < betas.size(); ++k) sum += betas[k] * taylor_term((omega - centre) / unit_offset, k);
        return sum;
    };
}

}  // namespace orrery::pulse
