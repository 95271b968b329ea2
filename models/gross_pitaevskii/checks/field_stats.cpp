#include "models/gross_pitaevskii/checks/field_stats.hpp"

#include <cmath>

namespace orrery::gp {
namespace {

void add_moments(Reduction& reduction, const std::string& component, const Complex& psi, const Complex& product) {
    const Complex first = conj(psi) * product;
    reduction.sum("moments" + component, {first.re, first.im, abs2(product)});
}

void take_moments(FieldStats::Moments& moments, std::span<const double> sums, double weight) {
    moments.first += weight * std::complex(sums[0], sums[1]);
    moments.second += weight * sums[2];
}

}  // namespace

FieldStats::Component FieldStats::whole() const {
    Component all;
    for (const Component& component : components) {
        all.norm += component.norm;
        for (const auto part : {&Component::kinetic, &Component::local}) {
            (all.*part).first += (component.*part).first;
            (all.*part).second += (component.*part).second;
        }
    }
    return all;
}

std::vector<FieldStats::Component> FieldStats::groups(const Stage& stage) const {
    const Component all = whole();
    std::vector<Component> found = stage.couples_components() ? std::vector{all} : components;
    std::erase_if(found, [&](const Component& group) { return group.norm <= 1e-12 * all.norm; });
    return found;
}

double growth_under(const FieldStats::Moments& part, double norm, const Stage& stage) {
    return norm > 0 ? (part.first.imag() - stage.damping * part.first.real()) / norm : 0;
}

OuterBand::OuterBand(const Box& box, std::size_t axis) {
    const double n = box.extent(axis), first = std::min(std::ceil(0.85 * n / 2), std::floor(n / 2));
    holds = less_equal(first, mode_index(axis)) * less_equal(mode_index(axis), n - first);
    fraction = (n - 2 * first + 1) / n;
}

StatsReducer::StatsReducer(const Setup& setup, const Stage& stage, Ensemble& ensemble)
    : setup_(setup), stage_(stage), ensemble_(ensemble) {
    const Box& box = setup.box;
    const Vector psi = setup.psi(), g_psi = stage.nonlinearity.value * psi;
    const Vector local = stage.potential.value * psi + g_psi, kinetic = stage.dispersion.value * psi;
    // Scaled so that the transform is unitary.
    identity_ = ensemble.grid().compile(Complex(1 / std::sqrt(static_cast<double>(box.point_count()))) * psi);
    for (std::size_t c = 0; c < setup.components; ++c) {
        std::vector<Real> outer, face, zone;
        const Real density = abs2(psi[c]);
        for (std::size_t axis = 0; axis < box.axes(); ++axis) {
            const Real index = position_index(axis);
            const double n = box.extent(axis), half = std::ceil(n / 32);
            outer.push_back(OuterBand(box, axis).holds * density);
            face.push_back(n * equal(index, 0) * density);
            zone.push_back(n / std::min(2 * half + 1, n) * less_equal(min(index, n - index), half) * density);
        }
        const std::string name = std::to_string(c);
        in_space_.sum("norm" + name, {density}).sum("face" + name, face).sum("zone" + name, zone);
        in_k_.sum("outer" + name, outer);
        add_moments(in_space_, name, psi[c], local[c]);
        add_moments(in_k_, name, psi[c], kinetic[c]);
    }
    const Matrix dense = at_state(stage.nonlinearity.value, Complex(std::sqrt(FieldStats::denser)) * psi);
    in_space_.sum("G", {dot(psi, g_psi), dot(psi, dense * psi)});
    if (!stage.is_noisy()) return;
    const Matrix& eta = stage.noise.value;
    in_space_.sum("noise", {abs2(eta.entries()), abs2((eta - at_state(eta, Vector(setup.components))).entries())});
}

void StatsReducer::start(double elapsed, const Field& scratch) {
    Grid& grid = ensemble_.grid();
    in_space_.run_later(grid, {ensemble_.psi()}, {stage_.at(elapsed).uniforms()});
    grid.assign(scratch, identity_, {ensemble_.psi()});
    grid.forward(scratch);
    in_k_.run_later(grid, {scratch});
}

void StatsReducer::finish(std::span<const std::vector<double>> collected, const Batch& batch, FieldStats& stats) const {
    const auto space = in_space_.totals_from(collected[0]), k = in_k_.totals_from(collected[1]);
    const double weight = 1 / static_cast<double>(ensemble_.count());
    stats.components.resize(setup_.components);
    for (std::size_t m = 0; m < batch.count; ++m) {
        double norm = 0;
        for (std::size_t c = 0; c < setup_.components; ++c) {
            const std::string name = std::to_string(c);
            FieldStats::Component& component = stats.components[c];
            const double own = space(m, "norm" + name);
            norm += own;
            component.norm += weight * own;
            stats.has_empty_component = stats.has_empty_component || own == 0;
            const auto outer = k.all(m, "outer" + name), face = space.all(m, "face" + name),
                       zone = space.all(m, "zone" + name);
            for (std::size_t axis = 0; axis < setup_.box.axes(); ++axis) {
                component.outer[axis] += weight * outer[axis];
                component.face[axis] += weight * face[axis];
                component.zone[axis] += weight * zone[axis];
            }
            take_moments(component.local, space.all(m, "moments" + name), weight);
            take_moments(component.kinetic, k.all(m, "moments" + name), weight);
        }
        stats.has_empty_trajectory = stats.has_empty_trajectory || norm == 0;
        stats.interaction += weight * space.all(m, "G")[0];
        stats.dense_interaction += weight * space.all(m, "G")[1];
        if (!stage_.is_noisy()) continue;
        stats.noise += weight * space.all(m, "noise")[0] / setup_.box.volume_element();
        stats.multiplicative_noise += weight * space.all(m, "noise")[1] / setup_.box.volume_element();
    }
}

FieldStats StatsReducer::now(double elapsed, const Field& scratch) {
    FieldStats stats{elapsed};
    ensemble_.inspect([&](const Batch& batch) {
        start(elapsed, scratch);
        finish(ensemble_.grid().collect(), batch, stats);
    });
    return stats;
}

}  // namespace orrery::gp
