#include "models/gross_pitaevskii/stepping/local_step.hpp"

#include <algorithm>
#include <cmath>

#include "compute/grid/tabulate.hpp"

namespace orrery::gp {
namespace {

bool row_is_zero(const Matrix& a, std::size_t row) {
    return std::ranges::all_of(std::span(a.entries()).subspan(row * a.size(), a.size()), &Complex::is_zero);
}

/// Whether N only turns the phase of component c.
bool keeps_modulus(const Stage& stage, std::size_t c) {
    Matrix local = stage.potential.value + stage.nonlinearity.value;
    local(c, c).re = 0;
    return stage.kind == Kind::real && stage.damping == 0 && row_is_zero(local, c) &&
           row_is_zero(stage.noise.value, c) && stage.pump.value[c].is_zero();
}

/// Whether an entry of G sees ψ only through moduli that N keeps, and so is constant during it.
bool is_frozen(const Complex& entry, const Stage& stage) {
    const auto is_kept_modulus = [&](const Real& node) {
        if (node->op != Op::abs2 && node->op != Op::hypot) return false;
        const Real &a = node->arguments[0], &b = node->arguments[1];
        return a->op == Op::input && b->op == Op::input && (plane_of(a) ^ plane_of(b)) == 1 &&
               keeps_modulus(stage, plane_of(a) / 2);
    };
    return std::ranges::none_of(in_order(parts_of({entry}), is_kept_modulus),
                                [](const Real& node) { return node->op == Op::input; });
}

Vector draws(std::size_t components, bool real) {
    Vector values;
    for (int c = 0; c < static_cast<int>(components); ++c)
        values.push_back(real ? std::numbers::sqrt2 * noise(c).re : noise(c));
    return values;
}

}  // namespace

Complex evolution_factor(const Stage& stage) {
    return stage.kind == Kind::real ? Complex(-stage.damping, -1) : Complex(-1);
}

double norm_for_exp(const Matrix& term, const Setup& setup, const Stage& stage) {
    if (term.size() <= 2) return 0;
    // Sampled at multiples of the golden ratio, with which no periodic drive is in phase. A missed peak fails the run:
    // see `exp`.
    const bool varies = stage.kind == Kind::real && (term.dependence() & on_uniforms) != 0;
    const std::size_t samples = varies ? std::clamp<std::size_t>(4'000'000 / setup.box.point_count(), 16, 500) : 0;
    double largest = 0;
    for (std::size_t k = 0; k <= samples; ++k) {
        const double elapsed = stage.duration * (k == 1 ? 1 : std::fmod(static_cast<double>(k) * std::numbers::phi, 1));
        const Vector size = at_instant({norm(term)}, {stage.start_time + elapsed, elapsed});
        const double found = survey(parts_of(size), setup.box.points)[0].most;
        if (std::isfinite(found)) largest = std::max(largest, found);
    }
    return 2 * largest * std::hypot(1, stage.damping);  // Taking out the mean diagonal at most doubles it.
}

Vector local_step(const Setup& setup, const Stage& stage, const Real& h, double longest, std::span<const Real> mu) {
    const Vector psi = setup.psi();
    const std::size_t components = psi.size();
    const Complex z = evolution_factor(stage);
    const Matrix& g0 = stage.nonlinearity.value;
    const Vector& pump = stage.pump.value;

    Matrix local = stage.potential.value + g0;
    for (std::size_t c = 0; c < mu.size(); ++c) local(c, c) = local(c, c) - mu[c];
    // What ψ adds to G is not known in advance. One radian per step is assumed, which is accurate up to about ten.
    const auto bound = [&](const Matrix& term) { return local.is_diagonal() ? 0 : norm_for_exp(term, setup, stage); };
    const double rate = bound(stage.potential.value) + bound(at_state(g0, Vector(components)));
    const double reach = longest * rate + ((local.dependence() & on_state) != 0 ? 1 : 0);
    const Matrix e = exp(Complex(h / 2) * z * local, reach / 2);

    const auto excess = [&](const Vector& u) {  // z h (G(u) − G₀)
        Matrix change = at_state(g0, u) - g0;
        for (std::size_t k = 0; k < g0.entries().size(); ++k) {
            if (is_frozen(g0.entries()[k], stage)) change(k / components, k % components) = 0.0;
        }
        return Complex(h) * z * change;
    };
    const auto f = [&](const Vector& u) { return excess(u) * u + Complex(h) * pump; };  // Times h.
    const Vector pumped = psi + Complex(h / 2) * pump, m = e * pumped, k2 = f(m);
    Vector next;
    if (stage.order == 2) {
        const Complex spread(0, -sqrt(abs(h) / setup.box.volume_element()));
        const Vector kick = spread * at_state(stage.noise.value, m) * draws(components, setup.real_noise);
        // Diagonal factors commute, which saves a product with E.
        const bool diagonal = local.is_diagonal() && g0.is_diagonal();
        next = e * ((diagonal ? e * (psi + excess(m) * pumped) + Complex(h) * pump : e * psi + k2) + kick);
    } else {
        const Complex half(0.5), third(1.0 / 3), sixth(1.0 / 6);
        const Vector k3 = f(e * psi + half * k2);
        const Vector k4 = f(e * (e * psi + k3));
        next = e * (e * (psi + Complex(h / 6) * pump) + third * (k2 + k3)) + sixth * k4;
    }

    // Where nothing but the exponential acts, one whole exponential replaces the two halves.
    const Vector exact = exp(Complex(h) * z * local, reach) * psi;
    for (std::size_t c = 0; c < components; ++c) {
        bool undisturbed = true;
        for (std::size_t b = 0; b < components; ++b) {
            undisturbed = undisturbed && (e(c, b).is_zero() || (k2[b].is_zero() && row_is_zero(stage.noise.value, b)));
        }
        if (undisturbed) next[c] = exact[c];
    }
    return next;
}

Vector with_noise_added(const Setup& setup, const Matrix& amplitude) {
    return setup.psi() +
           Complex(1 / std::sqrt(setup.box.volume_element())) * amplitude * draws(setup.components, false);
}

Real interaction_energy(const Matrix& nonlinearity, const Vector& psi) {
    // Gauss and Legendre's four points on [0, 1].
    constexpr std::array<std::pair<double, double>, 4> rule{{{0.06943184420297371, 0.17392742256872692},
                                                             {0.33000947820757187, 0.32607257743127305},
                                                             {0.6699905217924281, 0.32607257743127305},
                                                             {0.9305681557970263, 0.17392742256872692}}};
    Matrix mean(psi.size());
    for (const auto& [scale, weight] : rule)
        mean = mean + Complex(2 * scale * weight) * at_state(nonlinearity, Complex(scale) * psi);
    return dot(psi, mean * psi);
}

}  // namespace orrery::gp
