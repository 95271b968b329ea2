#pragma once

#include <cstddef>

#include "compute/formula/matrix.hpp"

/// What pointwise mathematics on a Grid can read.
namespace orrery {

constexpr int planes_per_field = 64;

inline Real position_index(std::size_t axis) {
    return leaf(Op::position, static_cast<int>(axis));
}

/// From 0 to n - 1, in the usual order of a discrete transform.
inline Real mode_index(std::size_t axis) {
    return leaf(Op::mode, static_cast<int>(axis));
}

inline Real uniform(std::size_t index) {
    return leaf(Op::uniform, static_cast<int>(index));
}

inline Real per_trajectory(std::size_t index) {
    return leaf(Op::per_trajectory, static_cast<int>(index));
}

/// A complex normal draw of unit mean square.
inline Complex noise(int component) {
    return {leaf(Op::noise, 2 * component), leaf(Op::noise, 2 * component + 1)};
}

/// The components of the field at place `field` in a call's list.
inline Vector input(int field, std::size_t components) {
    Vector values;
    for (int c = 0; c < static_cast<int>(components); ++c) {
        const int slot = field * planes_per_field + 2 * c;
        values.emplace_back(leaf(Op::input, slot), leaf(Op::input, slot + 1));
    }
    return values;
}

inline std::size_t field_of(const Real& input_leaf) {
    return static_cast<std::size_t>(input_leaf->slot / planes_per_field);
}

/// Twice the component, plus 1 for the imaginary part.
inline std::size_t plane_of(const Real& input_leaf) {
    return static_cast<std::size_t>(input_leaf->slot % planes_per_field);
}

}  // namespace orrery
