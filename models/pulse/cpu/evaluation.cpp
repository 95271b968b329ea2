#include "models/pulse/cpu/evaluation.hpp"

namespace orrery::pulse {

Evaluation::Evaluation(const Equation& equation, const Strips& strips, std::span<const std::int32_t> slots,
                       std::size_t threads)
    : strips_(strips),
      kernels_(step_kernels(strips.precision)),
      slots_(slots),
      strip_vectors_(slots.empty() ? strips.vectors() : static_cast<std::size_t>(std::ranges::max(slots) + 1)),
      before_(strips.lay(equation.before)),
      after_(strips.lay(strips.gain_of(equation))),
      response_(equation, strips) {
    const Medium& medium = *equation.element->medium;
    if (medium.ionisation) plasma_.emplace(equation, strips, threads);
    if (medium.rotates()) rotation_.emplace(equation, strips, threads);
    if (medium.saturates()) gain_.emplace(equation, strips, threads);
    if (gain_ || !equation.absorber.empty())
        absorber_ = strips.lay(
            strips.points, [&](std::size_t point) { return equation.absorber.empty() ? 0 : equation.absorber[point]; });
    const auto rows_if = [&](bool needed) { return needed ? strips.make_rows() : cpu::ComplexVectors(); };
    for (std::size_t thread = 0; thread < threads; ++thread)
        rooms_.push_back({rows_if(!slots.empty()), rows_if(absorber_.at() != nullptr),
                          AlignedMemory(strips.row.scratch_bytes()), response_.make_room()});
}

void Evaluation::move_to(const Moment& moment) {
    moment_ = moment;
    if (plasma_) plasma_->move_to(moment.z);
    if (rotation_) rotation_->move_to(moment.z);
    if (gain_) gain_->move_to(moment.z);
}

void Evaluation::to_samples(cpu::Line row, cpu::Line strip, std::size_t component, std::size_t thread) const {
    const auto fill = [&](cpu::Line part, std::size_t first, std::size_t count) {
        if (!slots_.empty()) kernels_.expand(part, strip, &slots_[first], count);
        if (const std::byte* before = before_[component].at(first * strips_.lanes))
            kernels_.scale(part, part, before, 1, {}, count);
    };
    strips_.row.visit(row, {.there = false}, std::cref(fill), rooms_[thread].scratch.data());
}

void Evaluation::to_spectrum(cpu::Line strip, cpu::Line row, std::size_t component, std::size_t thread) const {
    const auto take = [&](cpu::Line part, std::size_t first, std::size_t count) {
        kernels_.scale(part, part, after_[component].at(first * strips_.lanes), 1, {}, count);
        if (plasma_) plasma_->add_to(part, component, first, count, thread);
        if (!slots_.empty()) kernels_.contract(strip, part, &slots_[first], count);
    };
    strips_.row.visit(row, {.back = false}, std::cref(take), rooms_[thread].scratch.data());
}

Sighting Evaluation::run(const Lines& field, const Lines& apart, std::size_t strip, std::size_t thread) {
    const Room& room = rooms_[thread];
    const std::size_t components = strips_.space.components;
    const bool has_unweighted = absorber_.at() != nullptr, is_apart = apart[0].re != nullptr;
    const Lines rows = slots_.empty() ? field : strips_.lines_of(room.rows),
                unweighted = is_apart ? apart : strips_.lines_of(room.unweighted);
    for (std::size_t p = 0; p < components && has_unweighted; ++p)
        kernels_.scale(unweighted[p], field[p], absorber_.at(strip * strips_.lanes), 0, {}, strip_vectors_);
    if (gain_) gain_->add_to(unweighted, field, strip, thread);

    for (std::size_t p = 0; p < components; ++p) to_samples(rows[p], field[p], p, thread);
    if (plasma_) plasma_->prepare(rows, strip, thread);
    if (rotation_) rotation_->prepare(rows[0], strip, thread);
    const Sighting seen = response_.apply(rows, strip, moment_, room.response);
    if (rotation_) rotation_->add_to(rows[0], thread);

    for (std::size_t p = 0; p < components; ++p) {
        to_spectrum(field[p], rows[p], p, thread);
        if (has_unweighted && !is_apart)
            term_kernels(strips_.precision).add_product(field[p], unweighted[p], {}, 1, 0, strip_vectors_);
    }
    return seen;
}

}  // namespace orrery::pulse
