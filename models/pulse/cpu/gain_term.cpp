#include "models/pulse/cpu/gain_term.hpp"

#include "models/pulse/cpu/step_kernels.hpp"

namespace orrery::pulse {

GainTerm::GainTerm(const Equation& equation, const Strips& strips, std::size_t threads)
    : strips_(strips),
      kernels_(term_kernels(strips.precision)),
      gain_(*equation.element->medium->gain),
      along_z_(
          std::vector<Real>{gain_.peak * equation.element->length,
                            1 / (gain_.saturation * (gain_.is_fluence ? equation.element->medium->area : Real(1)))}) {
    const Space& space = strips.space;
    const auto root = [&](std::size_t mode) {
        return space.grid.is_live(mode) ? std::sqrt(gain_.line(space.grid.omega(mode))) : 0;
    };
    root_ = strips.lay(strips.modes, root);
    emission_ = strips.lay(strips.modes, [&](std::size_t mode) {
        return Number(root(mode) / (2 * as_real(space.grid.points) * space.plane.norm));
    });
    scale_ = strips.lay(strips.points, [&](std::size_t point) {
        return space.power * space.plane.density[point] * space.grid.step() * along_z_.most(1);
    });
    for (std::size_t thread = 0; thread < threads; ++thread)
        rooms_.push_back(
            {{strips.row.places(), strips.precision}, strips.make_rows(), AlignedMemory(strips.row.scratch_bytes())});
}

void GainTerm::move_to(double z) {
    peak_ = along_z_(0, z);
    saturation_ = along_z_(1, z) / along_z_.most(1);
}

void GainTerm::add_to(const Lines& term, const Lines& field, std::size_t strip, std::size_t thread) {
    const Room& room = rooms_[thread];
    const Lines b = strips_.lines_of(room.filtered);
    const std::size_t length = strips_.row.length(), vectors = strips_.vectors();
    for (std::size_t p = 0; p < strips_.space.components; ++p) {
        step_kernels(strips_.precision).scale(b[p], field[p], root_.at(), 1, {}, vectors);
        strips_.row.run(b[p], true, room.scratch.data());
    }
    kernels_.intensity(room.left.at(), b[0], b[1], {}, scale_.at(strip * strips_.lanes), saturation_, length);
    kernels_.saturate(room.left.at(), gain_.is_average, strips_.spread > 1, length);
    for (std::size_t p = 0; p < strips_.space.components; ++p) {
        kernels_.weigh(b[p], b[p], {}, room.left.at(), length);
        strips_.row.run(b[p], false, room.scratch.data());
        kernels_.add_product(term[p], b[p], emission_.at(), peak_, 0, vectors);
    }
}

}  // namespace orrery::pulse
