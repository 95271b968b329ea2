#include "models/pulse/cpu/rotation_term.hpp"

#include <cstring>

#include "models/pulse/cpu/step_kernels.hpp"

namespace orrery::pulse {

RotationTerm::RotationTerm(const Equation& equation, const Strips& strips, std::size_t threads)
    : strips_(strips),
      kernels_(term_kernels(strips.precision)),
      rotation_(*equation.element->medium->gas->rotation),
      along_z_(std::vector<Real>{equation.element->medium->gas->density,
                                 equation.element->medium->gas->density / equation.element->medium->area}),
      response_(rotation_.undamped(strips.grid.step(), strips.grid.points)),
      samples_(strips.row.samples()) {
    const Element& element = *equation.element;
    const Space& space = strips.space;
    const double unit = space.power * along_z_.most(1);
    for (double& value : response_)
        value *= (equation.carrier ? 4 : 1) * element.omega * element.length * unit * space.plane.density[0] *
                 strips.grid.step() / (2 * squared(epsilon0 * light_speed));
    scale_ = strips.lay(strips.points,
                        [&](std::size_t point) { return space.plane.density[point] / space.plane.density[0]; });
    make_filter(rotation_.damping(along_z_.least(0)));
    if (filter_damping_ != rotation_.damping(along_z_.most(0))) {
        rising_ = {samples_.size(), strips.precision};
        falling_ = {samples_.size(), strips.precision};
    }
    for (std::size_t thread = 0; thread < threads; ++thread)
        rooms_.push_back(
            {{2 * strips.row.places(), strips.precision}, strips.make_rows(), AlignedMemory(filter_->scratch_bytes())});
}

void RotationTerm::make_filter(double damping) {
    Numbers factors(2 * response_.size());
    for (std::size_t j = 0; j < response_.size(); ++j)
        factors[j] = response_[j] * std::exp(-damping * strips_.grid.step() * as_real(j)) / as_real(factors.size());
    cpu::Fourier(factors.size()).forward(factors);
    filter_.emplace(factors, strips_.spread, strips_.precision, true);
    filter_damping_ = damping;
    damping_ = NAN;
}

void RotationTerm::move_to(double z) {
    size_ = along_z_.most(1) > 0 ? along_z_(1, z) / along_z_.most(1) : 0;
    const double damping = rotation_.damping(along_z_(0, z));
    if (rising_.at() == nullptr || damping == damping_) return;
    // With this spacing the weights cost less than a digit.
    const double spacing = 4 / strips_.grid.window, nearest = spacing * std::round(damping / spacing);
    if (nearest != filter_damping_) make_filter(nearest);
    damping_ = damping;
    const double ratio = std::exp((damping - nearest) * strips_.grid.step());
    double rising = 1;
    // Only a capillary has a flow, so the one row's samples rise with its places.
    for (std::size_t place = 0; place < samples_.size(); ++place) {
        if (samples_[place] == Arrangement::nothing) continue;
        rising_.set(place, rising);
        falling_.set(place, 1 / rising);
        rising *= ratio;
    }
}

void RotationTerm::prepare(cpu::Line field, std::size_t strip, std::size_t thread) {
    const Room& room = rooms_[thread];
    const cpu::Line padded = room.padded.at();
    const std::size_t length = strips_.row.length(), places = length * strips_.lanes;
    const auto tilt = [&](const cpu::RealVectors& weights) {
        if (weights.at() != nullptr) step_kernels(strips_.precision).scale(padded, padded, weights.at(), 1, {}, length);
    };
    kernels_.intensity(padded.re, field, {}, strips_.carrier.at(), scale_.at(strip * strips_.lanes), size_, length);
    std::memset(room.padded.re.at(places), 0, places * real_bytes(strips_.precision));
    tilt(rising_);
    filter_->run(padded, room.scratch.data());
    tilt(falling_);
    kernels_.weigh(room.term.at(), field, strips_.carrier.at(), padded.re, length);
}

void RotationTerm::add_to(cpu::Line samples, std::size_t thread) const {
    kernels_.add_product(samples, rooms_[thread].term.at(), {}, 0, 1, strips_.row.length());
}

}  // namespace orrery::pulse
