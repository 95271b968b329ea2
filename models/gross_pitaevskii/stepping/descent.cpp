#include "models/gross_pitaevskii/stepping/descent.hpp"

#include <cmath>

#include "compute/grid/tabulate.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"

namespace orrery::gp {
namespace {

/// A few long waves along each axis, whose phases follow no pattern. They are the same on any grid.
Complex ripple(const Box& box, std::size_t component) {
    Complex all = 1.0;
    auto number = static_cast<double>(31 * component);
    for (std::size_t axis = 0; axis < box.axes(); ++axis) {
        Complex along;
        for (const double mode : {-13, -5, -2, -1, 0, 1, 3, 8, 21}) {
            if (4 * std::abs(mode) > std::max(box.extent(axis), 4.0)) continue;
            ++number;
            along = along +
                    Complex(1.0 / 3) *
                        cis(2 * std::numbers::pi * mode / box.extent(axis) * position_index(axis) + number * number);
        }
        all = all * along;
    }
    return all;
}

double largest_jump_in(const Box& box, const Stage& stage) {
    Real largest;
    for (std::size_t c = 0; c < stage.potential.value.size(); ++c) {
        const Real v = at_instant({stage.potential.value(c, c)}, stage.at(0))[0].re;
        for (const Real& part : terms_by_dependence(v)) {
            for (std::size_t axis = 0; axis < box.axes(); ++axis) {
                const auto to_neighbour = [&](const Real& node) {
                    return node.same_as(position_index(axis)) ? std::optional(max(node - 1, 0)) : std::nullopt;
                };
                if ((part->dependence >> axis & 1U) != 0)
                    largest = max(largest, abs(substitute({&part, 1}, to_neighbour)[0] - part));
            }
        }
    }
    return survey({&largest, 1}, box.points)[0].most;
}

Vector either(const Real& condition, const Vector& if_so, Vector otherwise) {
    for (std::size_t c = 0; c < otherwise.size(); ++c) otherwise[c] = select(condition, if_so[c], otherwise[c]);
    return otherwise;
}

}  // namespace

Descent::Descent(const Setup& setup, const Stage& stage, Grid& grid, Normaliser& normaliser)
    : grid_(grid), at_start_{Instant{stage.start_time}.uniforms()} {
    const Box& box = setup.box;
    const std::size_t components = setup.components;
    const auto field = [&](int place) { return input(place, components); };
    const auto rotation_field = [&](int place) { return stage.rotates() ? field(place) : Vector(components); };
    const Matrix &d = stage.dispersion.value, &v = stage.potential.value, &g = stage.nonlinearity.value;
    const Vector psi = field(0);
    const double per_point = 1 / static_cast<double>(box.point_count());

    VariableList& variables = normaliser.variables;
    for (Real* one : {&needs_residual, &turns, &moves, &perturbs, &returns, &alpha, &beta, &delta})
        *one = variables.add();
    for (auto* each : {&mu, &least_w, &gamma, &shift, &scale}) *each = variables.add(components);

    std::vector<Real> d_diagonal, minus_least_d, minus_w, weighted_w;
    for (std::size_t c = 0; c < components; ++c) d_diagonal.push_back(d(c, c).re);
    for (const Survey& found : survey(d_diagonal, box.points)) minus_least_d.emplace_back(-found.least);
    for (const Real& most : normaliser.pooled_maximum(minus_least_d)) least_d.push_back(-most);
    Vector weighted, smoothed;
    for (std::size_t c = 0; c < components; ++c) {
        const Real w = v(c, c).re + g(c, c).re;
        minus_w.push_back(-w);
        weighted_w.push_back(w * abs2(psi[c]));
        weighted.push_back(1 / sqrt(alpha + max(0, w - least_w[c])) * field(1)[c]);
        smoothed.push_back(per_point / (alpha + max(0, d(c, c).re - least_d[c])) * psi[c]);
    }
    largest_d = survey(std::array{norm(d)}, box.points)[0].most;
    largest_jump = largest_jump_in(box, stage);

    identity_ = grid.compile(psi);
    dispersed_ = grid.compile(Complex(per_point) * d * psi);
    weighted_ = grid.compile(weighted);
    smoothed_ = grid.compile(smoothed);
    if (stage.rotates()) {
        times_kx_ = grid.compile(box.wave_number(0) / box.extent(0) * psi);
        times_ky_ = grid.compile(box.wave_number(1) / box.extent(1) * psi);
        rotated_ = grid.compile(stage.rotation.value * (box.position(1) * field(0) - box.position(0) * field(1)));
    }

    const Vector d_psi = field(1), l_psi = rotation_field(2), h_psi = d_psi + l_psi + v * psi + g * psi;
    state.sum("norm", dots(psi, psi)).sum("H", dots(psi, h_psi)).sum("W", weighted_w);
    state.sum("H p", {dot(h_psi, field(3))}).sum("psi p", dots(psi, field(3)));
    state.sum("energy", {dot(psi, d_psi), dot(psi, v * psi), interaction_energy(g, psi), dot(psi, l_psi)});
    state.sum("squares", {abs2(d_psi), abs2(v * psi), abs2(g * psi), abs2(l_psi)}).maximum("-W", minus_w);
    residual = grid.compile(either(needs_residual, h_psi - scaled_by_component(psi, mu), field(3)));

    const Vector r = field(1), s = field(2), old_r = field(3), old_p = field(4);
    overlaps.sum("r r", {abs2(r)}).sum("r s", {dot(r, s)}).sum("r p", {dot(r, old_p)}).sum("old s", {dot(old_r, s)});
    overlaps.sum("psi s", dots(psi, s))
        .sum("psi p", dots(psi, old_p))
        .sum("psi r", dots(psi, r))
        .sum("psi old", dots(psi, old_r));
    direction = grid.compile(either(turns, beta * field(2) - field(1) + scaled_by_component(psi, gamma), field(2)));
    along.sum("r p", {dot(r, field(2))}).sum("p p", dots(field(2), field(2))).sum("psi p", dots(psi, field(2)));

    const Vector p = field(1), shifted = psi + delta * p;
    const Vector g_change = 1 / delta * (at_state(g, shifted) * shifted - g * psi);
    curvature.sum("", {dot(p, field(2) + rotation_field(3) + v * p + g_change - scaled_by_component(p, mu))});
    moved = grid.compile(either(moves, scaled_by_component(psi + scaled_by_component(p, shift), scale), psi));
    for (Reduction* sums : {&state, &overlaps, &along, &curvature}) sums->add_variables(variables);

    Vector rippled;
    std::vector<Real> normalising = normaliser.pooled(state.variables("norm"));
    for (std::size_t c = 0; c < components; ++c) {
        rippled.push_back(psi[c] + 0.02 * sqrt(abs2(psi)) * ripple(box, c));
        normalising[c] = sqrt(normaliser.targets[c] / normalising[c]);
    }
    saved = grid.compile(either(perturbs, field(1), field(0)));
    perturbed = grid.compile(either(perturbs, rippled, psi));
    exchanged = grid.compile(either(returns, field(1), either(perturbs, scaled_by_component(psi, normalising), psi)));
}

void Descent::apply_nonlocal(const Field& v, const Field& d, const Field& l, const Field& spare) const {
    grid_.assign(d, identity_, {v});
    grid_.forward(d);
    grid_.update(d, dispersed_);
    grid_.inverse(d);
    if (!rotated_) return;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Field& derivative = axis == 0 ? spare : l;
        grid_.assign(derivative, identity_, {v});
        grid_.forward(derivative, axis);
        grid_.update(derivative, axis == 0 ? times_kx_ : times_ky_);
        grid_.inverse(derivative, axis);
    }
    grid_.assign(l, rotated_, {spare, l}, at_start_);
}

void Descent::precondition(const Field& psi, const Field& r, const Field& s, const Call& call) const {
    grid_.assign(s, weighted_, {psi, r}, call);
    grid_.forward(s);
    grid_.update(s, smoothed_, call);
    grid_.inverse(s);
    grid_.assign(s, weighted_, {psi, s}, call);
}

}  // namespace orrery::gp
