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

/// High orders of Δ would leave the range of float64, so it counts in these and each β takes the rest.
constexpr double unit_offset = 1e14;

Real scaled_beta(Real beta, std::size_t order) {
    for (std::size_t k = 0; k < order; k += 10)
        beta = beta * std::pow(unit_offset, as_real(std::min<std::size_t>(order - k, 10)));
    return beta;
}

}  // namespace

std::vector<LinearTerm> phase_terms(const Optic& optic) {
    const Passage& passage = *optic.passage;
    const double reference = optic.omega;
    std::vector<LinearTerm> terms;
    // An envelope counts phases from ω_r. A field keeps the slip of its carrier, and so counts from ω = 0.
    const auto in_frame_of = [&](const Dispersion& beta) {
        const Jet there = beta(reference);
        return [slope = there.slope, reference, offset = passage.band ? there.slope * reference : there.value](
                   const Dispersion& wave, double omega) {
            return wave(omega).value - offset - slope * (omega - reference);
        };
    };
    if (passage.dispersion) {
        terms.push_back(
            {1, [&passage, in_frame = in_frame_of(*passage.dispersion)](std::size_t component, double omega) {
                 return in_frame(passage.crystal ? passage.crystal->waves[component].dispersion : *passage.dispersion,
                                 omega);
             }});
    }
    if (const auto& gas = passage.gas) {
        terms.push_back({gas->density, [&beta = gas->filling, in_frame = in_frame_of(gas->filling)](
                                           std::size_t, double omega) { return in_frame(beta, omega); }});
    }
    for (std::size_t order = 2; order < passage.betas.size() + 2; ++order) {
        terms.push_back({scaled_beta(passage.betas[order - 2], order), [=](std::size_t, double omega) {
                             return taylor_term((omega - reference) / unit_offset, order);
                         }});
    }
    const auto half = [](std::size_t component) { return (component == 0 ? 0.5 : -0.5) / light_speed; };
    terms.push_back(
        {passage.birefringence, [=](std::size_t component, double) { return half(component) * reference; }});
    terms.push_back({passage.group_birefringence,
                     [=](std::size_t component, double omega) { return half(component) * (omega - reference); }});
    std::erase_if(terms, [](const LinearTerm& term) { return term.coefficient.is(0); });
    return terms;
}

std::vector<LinearTerm> loss_terms(const Optic& optic) {
    const Passage& passage = *optic.passage;
    std::vector<LinearTerm> terms{{passage.loss, [](std::size_t, double) { return 0.5; }}};
    if (passage.loss_curve) {
        terms.push_back({1, [&curve = *passage.loss_curve](std::size_t, double omega) {
                             return curve(omega > 0 ? wavelength_of(omega) : HUGE_VAL) / 2;
                         }});
    }
    if (const auto& gas = passage.gas; gas && gas->bore && gas->bore->is_lossy) {
        terms.push_back({1, [&gas](std::size_t, double omega) {
                             return gas->bore->loss(std::clamp(omega, gas->empty.low, gas->empty.high)) / 2;
                         }});
    }
    if (const auto& gain = passage.gain; gain && !gain->saturates())
        terms.push_back({gain->peak, [&gain](std::size_t, double omega) { return -gain->line(omega) / 2; }});
    std::erase_if(terms, [](const LinearTerm& term) { return term.coefficient.is(0); });
    return terms;
}

double curvature_at(const Optic& optic, double omega) {
    const Passage& passage = *optic.passage;
    double sum = passage.dispersion ? (*passage.dispersion)(omega).curvature : 0;
    if (passage.gas) sum += passage.material->dispersion(omega).curvature;
    for (std::size_t k = 0; k < passage.betas.size(); ++k)
        sum += Profiles(scaled_beta(passage.betas[k], k))(0, 0) * taylor_term((omega - optic.omega) / unit_offset, k);
    return sum;
}

}  // namespace orrery::pulse
