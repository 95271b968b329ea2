#include "compute/formula/derivative.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compute/formula/chain_rule.hpp"
#include "compute/formula/operations.hpp"

namespace orrery {
namespace {

Real is_finite(const Real& value) {
    return less(abs(value), HUGE_VAL);
}

Real at(const Real& formula, const Real& variable, const Real& place) {
    return substitute({&formula, 1}, [&](const Real& node) {
        return node.same_as(variable) ? std::optional(place) : std::nullopt;
    })[0];
}

/// A formula over one denominator, as far as its outer arithmetic goes.
struct Fraction {
    Real top, bottom = 1;
};

Fraction fraction_of(const Real& node, int& budget) {
    const Op op = node->op;
    if (op < Op::add || op > Op::negate || --budget < 0) return {node};
    const Fraction a = fraction_of(node->arguments[0], budget);
    if (op == Op::negate) return {-a.top, a.bottom};
    const Fraction b = fraction_of(node->arguments[1], budget);
    if (op == Op::multiply) return {a.top * b.top, a.bottom * b.bottom};
    if (op == Op::divide) return {a.top * b.bottom, a.bottom * b.top};
    if (a.bottom.same_as(b.bottom)) return {operation(op, {a.top, b.top}), a.bottom};
    return {operation(op, {a.top * b.bottom, b.top * a.bottom}), a.bottom * b.bottom};
}

/// The slope of `if(variable == place, value, elsewhere)` at that place, by l'Hôpital's rule. If the value is not the
/// limit, there is a jump, and the slope is `at_a_jump`.
Real slope_across_gap(const Real& value, const Real& elsewhere, const Real& variable, const Real& place,
                      const Real& at_a_jump) {
    constexpr int highest_order = 4;
    int budget = 200;
    auto [top, bottom] = fraction_of(elsewhere, budget);
    for (int order = 0; order <= highest_order; ++order) {
        const auto next = derivatives(std::array{top, bottom}, variable);
        if (const Real divisor = at(bottom, variable, place); !divisor.is(0)) {
            const Real limit = at(top, variable, place) / divisor,
                       slope = at(next[0] - limit * next[1], variable, place) / ((order + 1) * divisor);
            const Real is_continuous = less_equal(abs(limit - value), 1e-4 * abs(limit));
            return select(is_continuous * is_finite(slope), slope, at_a_jump);
        }
        top = next[0];
        bottom = next[1];
    }
    return at_a_jump;
}

}  // namespace

Real guarded_product(const Factor& a, const Factor& b) {
    Real result = a.value * b.value;
    if (a.may_be_infinite && !a.value.constant()) result = select(b.value, result, 0);
    if (b.may_be_infinite && !b.value.constant()) result = select(a.value, result, 0);
    return result;
}

void Differentiator::visit(const Real& node) {
    const Operation& row = table_row(node->op);
    const auto& in = node->arguments;
    const auto among = [&](const auto& set) {
        return std::ranges::any_of(in, [&](const Real& argument) { return set.contains(argument->id); });
    };
    const auto infinite = node->op == Op::divide && in[1].constant() ? Operation::Infinite::nothing : row.infinite;
    if (infinite == Operation::Infinite::value_and_derivative || among(unbounded_)) unbounded_.insert(node->id);
    if (!among(slopes_)) return;
    if (infinite != Operation::Infinite::nothing || unbounded_.contains(node->id) || among(steep_))
        steep_.insert(node->id);
    if (row.derivative == nullptr) throw std::logic_error("an opcode of the IR cannot be differentiated");
    const Real &a = in.front(), &b = in.back();
    slopes_.emplace(node->id, row.derivative({*this, node, a, b, slope_of(a), slope_of(b)}));
}

Factor Differentiator::slope_of(const Real& node) const {
    const auto found = slopes_.find(node->id);
    return found == slopes_.end() ? Factor() : Factor{found->second, steep_.contains(node->id)};
}

Real Differentiator::product_rule(const Real& a, const Real& b) const {
    if (a.same_as(b) && a->op == Op::sqrt) return slope_of(a->arguments[0]).value;
    return guarded_product(slope_of(a), value_of(b)) + guarded_product(value_of(a), slope_of(b));
}

Real Differentiator::quotient_rule(const Real& node) const {
    const Real& divisor = node->arguments[1];
    const Real top = slope_of(node->arguments[0]).value - guarded_product(value_of(node), slope_of(divisor));
    if (divisor.constant()) return top / divisor;
    Real slope = select(top, top / divisor, 0);
    if (!unbounded_.contains(divisor->id)) return slope;
    // The slope of a divisor can overflow before the divisor does.
    return select(is_finite(slope), slope, select(less(1e18, abs(divisor)), 0, slope));
}

Real Differentiator::select_rule(const Real& node) const {
    const Real& condition = node->arguments[0];
    std::array slopes{slope_of(node->arguments[1]).value, slope_of(node->arguments[2]).value};
    const bool is_negated = condition->op == Op::subtract && condition->arguments[0].is(1);
    const Real& test = is_negated ? condition->arguments[1] : condition;
    for (std::size_t side = 0; side < 2 && test->op == Op::equal; ++side) {
        const Real& place = test->arguments[1 - side];
        if (!test->arguments[side].same_as(variable_) || !place.constant()) continue;
        const std::size_t gap = is_negated ? 1 : 0;
        slopes.at(gap) =
            slope_across_gap(node->arguments[1 + gap], node->arguments[2 - gap], variable_, place, slopes.at(gap));
    }
    return select(condition, slopes[0], slopes[1]);
}

std::vector<Real> derivatives(std::span<const Real> values, const Real& variable) {
    Differentiator differentiator(variable);
    for (const Real& node : in_order(values)) differentiator.visit(node);
    std::vector<Real> slopes;
    for (const Real& value : values) slopes.push_back(differentiator.slope_of(value).value);
    return slopes;
}

}  // namespace orrery
