#include "compute/batch/routine.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

namespace orrery::batch {
namespace {

constexpr std::size_t columns_a_port = std::size_t{1} << 24U;

void add(Routine& routine, Routine::Action action, std::size_t port, Field field, const Reals& values) {
    if (field.count != values.size()) throw std::logic_error("a field and its values differ in length");
    for (std::size_t k = 0; k < field.count; ++k) {
        if (action != Routine::Action::set || !values[k].same_as(cell(port, field.first + k)))
            routine.outputs.push_back({action, slot_of(port, field.first + k), values[k]});
    }
}

}  // namespace

Real cell(std::size_t port, std::size_t column, Reach reach) {
    return leaf(reach == Reach::member ? Op::input : Op::per_trajectory, slot_of(port, column));
}

Reals cells(std::size_t port, Field field, Reach reach) {
    Reals all;
    for (std::size_t column = field.first; column < field.end(); ++column) all.push_back(cell(port, column, reach));
    return all;
}

int slot_of(std::size_t port, std::size_t column) {
    return static_cast<int>(port * columns_a_port + column);
}

std::size_t port_of(int slot) {
    return static_cast<std::size_t>(slot) / columns_a_port;
}

std::size_t column_of(int slot) {
    return static_cast<std::size_t>(slot) % columns_a_port;
}

Reals normals(std::size_t first, std::size_t count) {
    Reals draws;
    for (std::size_t k = first; k < first + count; ++k)
        draws.push_back(std::numbers::sqrt2 * leaf(Op::noise, static_cast<int>(k)));
    return draws;
}

void Routine::set(std::size_t port, Field field, const Reals& values) {
    add(*this, Action::set, port, field, values);
}

void Routine::add_up(std::size_t port, Field field, const Reals& terms) {
    add(*this, Action::add_up, port, field, terms);
}

void Routine::find_greatest(std::size_t port, Field field, const Reals& values) {
    add(*this, Action::find_greatest, port, field, values);
}

Reals Routine::values() const {
    Reals all;
    for (const Output& output : outputs) all.push_back(output.value);
    return all;
}

std::vector<int> Routine::slots() const {
    std::vector<int> all;
    for (const Output& output : outputs) all.push_back(output.slot);
    return all;
}

Real is_finite(const Real& value) {
    return less(abs(value), HUGE_VAL);
}

Reals select(const Real& condition, const Reals& unless_zero, const Reals& if_zero) {
    Reals chosen;
    for (std::size_t k = 0; k < unless_zero.size(); ++k)
        chosen.push_back(orrery::select(condition, unless_zero[k], if_zero[k]));
    return chosen;
}

Reals or_nan(const Real& condition, const Reals& values) {
    return select(condition, values, Reals(values.size(), NAN));
}

}  // namespace orrery::batch
