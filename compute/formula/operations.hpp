#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "compute/formula/graph.hpp"

namespace orrery {

struct ChainRule;

template <class T>
struct Operands {
    T a{}, b{}, c{}, d{};
};

/// One row of the table of operations.
struct Operation {
    enum class Kind : std::uint8_t {
        leaf,
        memory,      ///< `lookup` and `store`.
        arithmetic,  ///< One machine instruction, or a few.
        library,     ///< An elementary function, which each backend takes from its own library.
        composite,   ///< Lowering replaces it by its `expansion`, so no executor has to know it.
    };

    /// What may be infinite for finite operands. Derivatives guard such factors against 0 · ∞.
    enum class Infinite : std::uint8_t { nothing, derivative, value_and_derivative };

    std::optional<Op> op;  ///< Its enumerator, if it has one.
    std::string_view name;
    Kind kind = Kind::leaf;
    std::size_t arity = 0;

    /// The definition: constants are folded with it, and every executor is tested against it.
    double (*value)(const Operands<double>&) = nullptr;
    Real (*derivative)(const ChainRule&) = nullptr;
    std::string_view device_text;  ///< In the kernel dialect, with {0} to {3} for the operands.
    Real (*expansion)(const Operands<Real>&) = nullptr;

    Infinite infinite = Infinite::nothing;
    bool in_formulas = false;   ///< Formulas have it under this name, for real arguments.
    bool is_monotonic = false;  ///< In each operand, for all real values. Interval arithmetic relies on it.
};

/// In the order of `Op`.
std::span<const Operation> operation_table();

const Operation& table_row(Op op);

}  // namespace orrery
