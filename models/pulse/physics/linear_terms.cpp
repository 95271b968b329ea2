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
    if (passage.dispersion) {
        terms.push_back({1, [&beta = *passage.dispersion, there = (*passage.dispersion)(reference), reference](
                                std::size_t, double omega) {
                             return beta(omega).value - there.value - there.slope * (omega - reference);
                         }});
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
    if (passage.is_lossless()) return {};
    if (!passage.loss_curve) return {{passage.loss, [](std::size_t, double) { return 0.5; }}};
    return {{1, [&curve = *passage.loss_curve](std::size_t, double omega) {
                 return curve(omega > 0 ? wavelength_of(omega) : HUGE_VAL) / 2;
             }}};
}

double curvature_at(const Optic& optic, double omega) {
    const Passage& passage = *optic.passage;
    double sum = passage.dispersion ? (*passage.dispersion)(omega).curvature : 0;
    for (std::size_t k = 0; k < passage.betas.size(); ++k)
        sum += Profiles(scaled_beta(passage.betas[k], k))(0, 0) * taylor_term((omega - optic.omega) / unit_offset, k);
    return sum;
}

}  // namespace orrery::pulse
