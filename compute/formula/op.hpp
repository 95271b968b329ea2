#pragma once

#include <cstdint>

namespace orrery {

/// The operation of a graph node, and the opcode of an IR instruction: a row of the table in operations.cpp.
/// Rows after `store` are functions that only formulas name, and need no enumerator.
enum class Op : std::uint8_t {
    // Leaves. `Node::slot` says which one.
    constant,
    position,        ///< The point's index along an axis.
    mode,            ///< The same in Fourier space, from 0 to n - 1.
    uniform,         ///< A number given at each call, such as the time.
    per_trajectory,  ///< Likewise, one for each trajectory.
    input,           ///< A real or imaginary part of a field.
    noise,           ///< A real or imaginary part of a complex normal draw.
    table,           ///< A precomputed function of the point; see `Hoisted`.
    // Operations.
    lookup,  ///< `Node::data` at an index; on the host only.
    copy,    ///< Keeps the simplifier from rearranging its argument.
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
    // Opcodes that only the IR has.
    multiply_add,         ///< a b + c
    multiply_subtract,    ///< a b − c
    negate_multiply_add,  ///< c − a b
    if_less,              ///< c if a < b, else d; and so on.
    if_less_equal,
    if_equal,
    if_unordered,  ///< c if a or b is NaN, else d.
    store,         ///< Writes a to an output.
};

}  // namespace orrery
