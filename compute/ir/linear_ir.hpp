#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "compute/formula/graph.hpp"

namespace orrery {

/// An instruction's position in its list, which also names its result.
using ValueId = std::uint32_t;
constexpr ValueId no_value = UINT32_MAX;

struct IrInstruction {
    Op op = Op::constant;
    std::uint8_t arity = 0;  ///< 0 for a leaf.
    std::array<ValueId, 4> in{};
    std::uint32_t index = 0;  ///< For a leaf or a `lookup`, into the IR's nodes; for a `store`, the output's number.

    /// Calls have odd stages, and the stretches of other instructions between them even ones.
    std::uint32_t stage = 0;

    // Liveness: the next instruction that reads the result, and each operand; or `no_value`.
    ValueId first_use = no_value;
    std::array<ValueId, 4> next_use{};

    [[nodiscard]] std::span<const ValueId> operands() const { return {in.data(), arity}; }
    [[nodiscard]] bool is_leaf() const { return arity == 0; }
};

struct IrOptions {
    static constexpr int no_input = -1, any_input = -2;

    /// Empty, or for each output the slot of the `Op::input` leaf whose memory it may share. Its store then comes after
    /// the last use of that leaf.
    std::vector<int> overwrites;

    /// Operations that a JIT cannot inline. They are gathered into as few stages as possible.
    std::function<bool(Op)> is_call;
};

/// The intermediate representation that every executor consumes: straight-line code in single-assignment form.
/// Composite operations are expanded, products are fused into sums, and each output has one `store`. The sine and the
/// cosine of one angle are neighbours.
class LinearIr {
public:
    explicit LinearIr(std::span<const Real> outputs, const IrOptions& options = {});

    [[nodiscard]] ValueId size() const { return static_cast<ValueId>(code_.size()); }
    [[nodiscard]] const IrInstruction& operator[](ValueId id) const { return code_[id]; }
    [[nodiscard]] auto begin() const { return code_.begin(); }
    [[nodiscard]] auto end() const { return code_.end(); }

    [[nodiscard]] std::size_t output_count() const { return output_count_; }

    /// Of a leaf or a `lookup`.
    [[nodiscard]] const Real& node_of(const IrInstruction& instruction) const { return nodes_[instruction.index]; }

    /// Whether this instruction and the next are the sine and the cosine of one angle, in either order.
    [[nodiscard]] bool starts_sincos(ValueId id) const;

    /// The scalar executor: the outputs in float64, where the leaf of slot k is `leaves[k]`.
    [[nodiscard]] std::vector<double> evaluate(std::span<const double> leaves) const;

private:
    std::vector<IrInstruction> code_;
    std::vector<Real> nodes_;
    std::size_t output_count_;
};

/// a b + c and its variants.
constexpr bool is_fused(Op op) {
    return op == Op::multiply_add || op == Op::multiply_subtract || op == Op::negate_multiply_add;
}

constexpr bool is_sine_or_cosine(Op op) {
    return op == Op::sin || op == Op::cos;
}

}  // namespace orrery
