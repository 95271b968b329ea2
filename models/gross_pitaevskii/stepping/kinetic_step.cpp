#include "models/gross_pitaevskii/stepping/kinetic_step.hpp"

#include <bit>

#include "models/gross_pitaevskii/stepping/local_step.hpp"

namespace orrery::gp {
namespace {

/// A diagonal D as a sum of terms over one axis each, by the axis's bit; nothing if it is not one. A constant joins the
/// first such term, or is kept under 0.
std::optional<std::map<Dependence, Matrix>> split_by_axis(const Matrix& d) {
    if (!d.is_diagonal()) return std::nullopt;
    std::map<Dependence, Matrix> parts;
    for (std::size_t c = 0; c < d.size(); ++c) {
        for (const auto part : {&Complex::re, &Complex::im}) {
            for (const Real& term : terms_by_dependence(d(c, c).*part)) {
                if (std::popcount(term->dependence) > 1) return std::nullopt;
                Real& sum = parts.try_emplace(term->dependence, d.size()).first->second(c, c).*part;
                sum = sum + term;
            }
        }
    }
    if (parts.size() > 1 && parts.contains(0)) {
        const auto constant = parts.extract(0);
        parts.begin()->second = parts.begin()->second + constant.mapped();
    }
    return parts;
}

}  // namespace

KineticStep::KineticStep(Grid& grid, const Setup& setup, const Stage& stage, const Real& h, double longest)
    : grid_(grid), axes_(setup.box.axes()) {
    const Box& box = setup.box;
    const Matrix& d = stage.dispersion.value;
    const Complex zh = Complex(h) * evolution_factor(stage);
    const Vector psi = setup.psi();
    const auto propagated = [&](const Matrix& part, double fraction, double normalisation) {
        const double reach = part.is_diagonal() ? 0 : longest * fraction * norm_for_exp(part, setup, stage);
        return grid.compile(Complex(normalisation) * exp(Complex(fraction) * zh * part, reach) * psi);
    };
    const double all_points = 1 / static_cast<double>(box.point_count());

    if (stage.rotates()) {
        const Complex turn = zh * stage.rotation.value;
        // The three factors share the normalisation of the six or eight transforms.
        whole_ = propagated(d, 0.5, 1);
        shear_x_ = grid.compile(Complex(1 / box.extent(0)) *
                                exp(Complex(0.5) * turn * (box.position(1) * box.wave_number(0))) * psi);
        shear_y_ = grid.compile(Complex(all_points * box.extent(0)) *
                                exp(-turn * (box.position(0) * box.wave_number(1))) * psi);
    } else if (const auto parts = split_by_axis(d)) {
        for (const auto& [bit, part] : *parts) {
            const auto axis = bit == 0 ? std::nullopt : std::optional<std::size_t>(std::countr_zero(bit));
            by_axis_.push_back({axis, propagated(part, 1, axis ? 1 / box.extent(*axis) : 1)});
        }
    } else {
        whole_ = propagated(d, 1, all_points);
    }
}

void KineticStep::operator()(const Field& psi, const Call& call, bool reversed) const {
    if (shear_x_) {
        rotate_and_disperse(psi, call);
    } else if (whole_) {
        grid_.forward(psi);
        grid_.update(psi, whole_, call);
        grid_.inverse(psi);
    }
    for (std::size_t k = 0; k < by_axis_.size(); ++k) {
        const auto& [axis, factor] = by_axis_[reversed ? by_axis_.size() - 1 - k : k];
        if (axis) grid_.forward(psi, *axis);
        grid_.update(psi, factor, call);
        if (axis) grid_.inverse(psi, *axis);
    }
}

// exp(zhΩ y kx/2) · exp(zhD/2) · exp(−zhΩ x ky) · exp(zhD/2) · exp(zhΩ y kx/2), each where it is diagonal.
void KineticStep::rotate_and_disperse(const Field& psi, const Call& call) const {
    grid_.forward(psi, 0);
    grid_.update(psi, shear_x_, call);
    for (std::size_t axis = 1; axis < axes_; ++axis) grid_.forward(psi, axis);
    grid_.update(psi, whole_, call);
    grid_.inverse(psi, 0);
    grid_.update(psi, shear_y_, call);
    grid_.forward(psi, 0);
    grid_.update(psi, whole_, call);
    for (std::size_t axis = axes_; axis-- > 1;) grid_.inverse(psi, axis);
    grid_.update(psi, shear_x_, call);
    grid_.inverse(psi, 0);
}

}  // namespace orrery::gp
