#include "compute/formula/derivative.hpp"

#include <algorithm>
#include <numbers>
#include <unordered_map>

namespace orrery {
namespace {

/// `d` has the derivatives of the node's arguments.
Real chain_rule(const Real& node, const std::vector<Real>& d) {
    const std::vector<Real>& in = node->arguments;
    const Real &a = in.front(), &b = in.back();
    switch (node->op) {
    case Op::copy: return d[0];
    case Op::add: return d[0] + d[1];
    case Op::subtract: return d[0] - d[1];
    case Op::multiply: return d[0] * b + a * d[1];
    case Op::divide: return (d[0] - node * d[1]) / b;
    case Op::negate: return -d[0];
    case Op::abs: return (less(0, a) - less(a, 0)) * d[0];
    case Op::min: return select(less(b, a), d[1], d[0]);
    case Op::max: return select(less(a, b), d[1], d[0]);
    case Op::sqrt: return d[0] * (0.5 / node);
    case Op::select: return select(a, d[1], d[2]);
    case Op::abs2: return 2 * (a * d[0] + b * d[1]);
    case Op::product_re: return d[0] * in[2] + in[0] * d[2] - d[1] * in[3] - in[1] * d[3];
    case Op::product_im: return d[0] * in[3] + in[0] * d[3] + d[1] * in[2] + in[1] * d[2];
    case Op::sin: return cos(a) * d[0];
    case Op::cos: return -(sin(a) * d[0]);
    case Op::exp: return node * d[0];
    case Op::log: return d[0] / a;
    case Op::sinh: return cosh(a) * d[0];
    case Op::tanh: return (1 - node * node) * d[0];
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * exp(-(a * a)) * d[0];
    case Op::atan2: return (b * d[0] - a * d[1]) * (1 / (a * a + b * b));
    case Op::power: return b * operation(Op::power, {a, b - 1}) * d[0] + node * log(a) * d[1];
    case Op::hypot: return (a * d[0] + b * d[1]) * (1 / node);
    default: return 0;
    }
}

}  // namespace

std::vector<Real> derivatives(std::span<const Real> values, const Real& variable) {
    std::unordered_map<std::uint64_t, Real> known{{variable->id, 1}};
    const Real zero;
    const auto of_all = [&](std::span<const Real> nodes) {
        std::vector<Real> found;
        for (const Real& node : nodes) found.push_back(known.contains(node->id) ? known.at(node->id) : zero);
        return found;
    };
    for (const Real& node : in_order(values)) {
        if (std::ranges::any_of(node->arguments, [&](const Real& argument) { return known.contains(argument->id); }))
            known.emplace(node->id, chain_rule(node, of_all(node->arguments)));
    }
    return of_all(values);
}

}  // namespace orrery
