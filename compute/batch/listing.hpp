#pragma once

#include "compute/batch/routine.hpp"

namespace orrery::batch {

/// A routine as a list of steps that a processor has, in an order in which it may overwrite what it reads.
struct Listing {
    enum class Code : std::uint8_t {
        leaf,
        copy,
        add,
        subtract,
        multiply,
        divide,
        multiply_add,       ///< b c + a
        multiply_subtract,  ///< b c − a
        subtract_product,   ///< a − b c
        negate,
        abs,
        sqrt,
        floor,
        if_less,  ///< c if a < b, else d; and so on.
        if_less_equal,
        if_equal,
        library,  ///< An elementary function.
        output,
    };

    /// Its number in `steps` also names its value.
    struct Step {
        Code code;
        std::uint8_t arity = 0;
        std::array<std::uint32_t, 4> in{};
        Op op = Op::constant;  ///< Of a leaf or a library call.
        int slot = 0;          ///< Of a leaf; for an output its index in the routine.
        double value = 0;

        /// Library calls have odd stages, and stretches of arithmetic between them even ones.
        std::uint32_t stage = 0;

        [[nodiscard]] std::span<const std::uint32_t> inputs() const { return {in.data(), arity}; }
    };

    /// Only arithmetic reads leaves.
    Listing(const Routine& routine, bool floor_is_library);

    std::vector<Step> steps;
    std::vector<std::uint32_t> order;  ///< Of all steps but the leaves, by stage.
};

}  // namespace orrery::batch
