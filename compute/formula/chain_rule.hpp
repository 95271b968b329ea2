#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "compute/formula/graph.hpp"

/// What the derivatives in the table of operations are written with.
namespace orrery {

/// A value, and whether it may be infinite where the formula as a whole is not. Only those cost a guard.
struct Factor {
    Real value;
    bool may_be_infinite = false;
};

/// 0 if either factor is 0, even if the other is infinite.
Real guarded_product(const Factor& a, const Factor& b);

/// Forward-mode differentiation with respect to one leaf.
class Differentiator {
public:
    explicit Differentiator(const Real& variable) : variable_(variable), slopes_{{variable->id, 1}} {}

    /// Each node must come after its arguments.
    void visit(const Real& node);

    [[nodiscard]] Factor value_of(const Real& node) const { return {node, unbounded_.contains(node->id)}; }
    [[nodiscard]] Factor slope_of(const Real& node) const;

    /// a′ b + a b′
    [[nodiscard]] Real product_rule(const Real& a, const Real& b) const;
    [[nodiscard]] Real quotient_rule(const Real& node) const;
    [[nodiscard]] Real select_rule(const Real& node) const;

private:
    Real variable_;
    std::unordered_map<std::uint64_t, Real> slopes_;
    std::unordered_set<std::uint64_t> unbounded_, steep_;  ///< Nodes whose value, or whose slope, may be infinite.
};

/// A node y = f(a, …, b) that is to be differentiated, with the derivatives of its first and last arguments.
struct ChainRule {
    const Differentiator& known;
    const Real &y, &a, &b;
    Factor da, db;
};

}  // namespace orrery
