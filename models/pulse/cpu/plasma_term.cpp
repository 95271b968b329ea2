#include "models/pulse/cpu/plasma_term.hpp"

namespace orrery::pulse {

PlasmaTerm::PlasmaTerm(const Equation& equation, const Strips& strips, std::size_t threads)
    : strips_(strips),
      kernels_(term_kernels(strips.precision)),
      law_(equation.element->medium->ionisation->rate),
      along_z_(std::vector<Real>{equation.element->medium->ionisation->neutrals, 1 / equation.element->medium->area}),
      ionised_(strips.space.plane.points()) {
    const Element& element = *equation.element;
    const Medium& medium = *element.medium;
    const Space& space = strips.space;
    const double dt = strips.grid.step();
    law_.offset += std::log(dt);
    scale_ = strips.lay(strips.points, [&](std::size_t point) {
        return law_.scale * space.power * space.plane.density[point] * along_z_.most(1);
    });

    const auto common = [&](std::size_t mode) {
        const double before = equation.carrier ? equation.before(0, 0, mode) : (space.grid.is_live(mode) ? 1 : 0);
        return -before * along_z_.most(0) * element.length / (2 * as_real(strips.grid.points) * space.plane.norm);
    };
    drude_ = strips.lay(strips.modes, [&](std::size_t mode) {
        const double own = space.grid.omega(mode),
                     of_envelope = medium.shock_time == 0 ? element.omega : std::max(own, element.omega / 10);
        return common(mode) * (equation.carrier ? 2 : 1) * squared(electron_charge) /
               (epsilon0 * electron_mass * light_speed * medium.field_index(element.omega)) /
               Number(medium.ionisation->collision_rate, equation.carrier ? -own : -of_envelope);
    });
    absorption_ = strips.lay(strips.modes, [&](std::size_t mode) {
        return Number(common(mode) * medium.ionisation->potential * law_.scale / dt);
    });
    for (std::size_t thread = 0; thread < threads; ++thread)
        rooms_.push_back({{strips.row.places(), strips.precision},
                          {strips.row.places(), strips.precision},
                          strips.make_rows(),
                          strips.make_rows(),
                          AlignedMemory(strips.row.scratch_bytes())});
}

void PlasmaTerm::move_to(double z) {
    neutrals_ = along_z_.most(0) > 0 ? along_z_(0, z) / along_z_.most(0) : 0;
    concentration_ = along_z_(1, z) / along_z_.most(1);
}

void PlasmaTerm::prepare(const Lines& field, std::size_t strip, std::size_t thread) {
    const Room& room = rooms_[thread];
    const std::size_t length = strips_.row.length(), lanes = strips_.lanes;
    kernels_.intensity(room.cost.at(), field[0], field[1], strips_.carrier.at(), scale_.at(strip * lanes),
                       concentration_, length);
    kernels_.ionise(room.cost.at(), room.share.at(), law_, strips_.spread > 1, length);
    for (std::size_t lane = strips_.spread - 1; lane < (strips_.spread > 1 ? strips_.spread : lanes); ++lane) {
        if (const std::size_t point = strips_.points[strip * lanes + lane]; point != Arrangement::nothing)
            ionised_[point] = room.share[(length - 1) * lanes + lane];
    }
    for (std::size_t p = 0; p < strips_.space.components; ++p) {
        for (const auto& [rows, weights] : {std::pair{&room.current, &room.share}, {&room.absorbed, &room.cost}}) {
            const cpu::Line line = strips_.lines_of(*rows)[p];
            kernels_.weigh(line, field[p], strips_.carrier.at(), weights->at(), strips_.vectors());
            strips_.row.run(line, false, room.scratch.data());
        }
    }
}

void PlasmaTerm::add_to(cpu::Line part, std::size_t component, std::size_t first, std::size_t count,
                        std::size_t thread) const {
    const std::size_t place = first * strips_.lanes, own = component * strips_.row.places() + place;
    kernels_.add_product(part, rooms_[thread].current.at(own), drude_.at(place), neutrals_, 0, count);
    kernels_.add_product(part, rooms_[thread].absorbed.at(own), absorption_.at(place), neutrals_, 0, count);
}

}  // namespace orrery::pulse
