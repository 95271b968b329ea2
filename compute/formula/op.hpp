#pragma once

#include <cstdint>

namespace orrery {

/// What a node of a graph is.
enum class Op : std::uint8_t {
    // Leaves. `Node::slot` says which one.
    constant,
    position,        ///< The point's index along an axis.
    mode,            ///< The same in Fourier space, from 0 to n - 1.
    uniform,         ///< A number given at each call, such as the time.
    per_trajectory,  ///< Likewise, one for each trajectory.
    input,           ///< A real or imaginary part of a field.
    noise,           ///< A real or imaginary part of a complex normal draw.
    table,           ///< What `hoist` took out.
    // Operations.
    lookup,  ///< `Node::data` at an index; on the host only.
    copy,
    add,
    subtract,
    multiply,
    divide,
    negate,
    abs,
    min,
    max,
    floor,
    sqrt,
    less,
    less_equal,
    equal,
    select,
    abs2,        ///< a² + b²
    product_re,  ///< Of (a + ib)(c + id).
    product_im,
    sin,
    cos,
    exp,
    log,
    sinh,
    tanh,
    erf,
    atan2,
    power,
    hypot,
};

}  // namespace orrery
