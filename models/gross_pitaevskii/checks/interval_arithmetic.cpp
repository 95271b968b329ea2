#include "models/gross_pitaevskii/checks/interval_arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "compute/formula/operations.hpp"

namespace orrery::gp {
namespace {

using std::numbers::pi;
constexpr Range anything{-HUGE_VAL, HUGE_VAL};

bool holds_zero(const Range& a) {
    return a.least <= 0 && a.most >= 0;
}

Range hull(const Range& a, const Range& b) {
    return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// The range of an operation that is monotonic in each argument. Undefined corners, such as 0·∞, are ignored.
Range by_corners(Op op, const Range& a, const Range& b = {}) {
    Range range{NAN, NAN};
    const auto take = [&](double x, double y) {
        const double value = compute(op, std::array{x, y, 0.0, 0.0});
        range = {std::fmin(range.least, value), std::fmax(range.most, value)};
    };
    for (const double x : {a.least, a.most}) {
        take(x, b.least);
        if (b.most != b.least) take(x, b.most);
    }
    return range;
}

Range modulus(const Range& a) {
    const Range ends = by_corners(Op::abs, a);
    return {holds_zero(a) ? 0 : ends.least, ends.most};
}

/// The range of a sine or cosine that has a maximum at `crest`.
Range wave(Op op, const Range& a, double crest) {
    const auto holds = [&](double angle) {
        return std::ceil((a.least - angle) / (2 * pi)) <= std::floor((a.most - angle) / (2 * pi));
    };
    const Range ends = by_corners(op, a);
    return {holds(crest + pi) ? -1 : ends.least, holds(crest) ? 1 : ends.most};
}

Range enclose(const Real& node, const Range& a, const Range& b, const Range& c, const Range& d) {
    const Op op = node->op;
    const auto times = [](const Range& x, const Range& y) { return by_corners(Op::multiply, x, y); };
    switch (op) {
    case Op::multiply:
        return node->arguments[0].same_as(node->arguments[1]) ? times(modulus(a), modulus(a)) : times(a, b);
    case Op::divide: return holds_zero(b) ? anything : by_corners(op, a, b);
    case Op::abs: return modulus(a);
    case Op::abs2:
    case Op::hypot: return by_corners(op, modulus(a), modulus(b));
    case Op::sqrt:
    case Op::log: return by_corners(op, {std::max(a.least, 0.0), a.most});
    case Op::equal:
        return a.most < b.least || b.most < a.least ? Range() : Range{a.width() + b.width() == 0 ? 1.0 : 0, 1};
    case Op::select: return !holds_zero(a) ? b : (a.width() == 0 ? c : hull(b, c));
    case Op::product_re: return by_corners(Op::subtract, times(a, c), times(b, d));
    case Op::product_im: return by_corners(Op::add, times(a, d), times(b, c));
    case Op::sin: return wave(op, a, pi / 2);
    case Op::cos: return wave(op, a, 0);
    case Op::atan2: return a.least < 0 && a.most >= 0 && b.least <= 0 ? Range{-pi, pi} : by_corners(op, a, b);
    case Op::power: return holds_zero(a) ? hull(by_corners(op, a, b), by_corners(op, {}, b)) : by_corners(op, a, b);
    default: return table_row(op).is_monotonic ? by_corners(op, a, b) : anything;
    }
}

/// A function without an enumerator has no rule above. Unless it is monotonic, its expansion gives its bounds.
std::vector<Real> with_functions_expanded(std::span<const Real> roots) {
    return substitute(roots, [](const Real& node) -> std::optional<Real> {
        const Operation& row = table_row(node->op);
        if (row.op || row.is_monotonic) return std::nullopt;
        std::vector<Real> in = node->arguments;
        in.resize(4);
        return with_functions_expanded(std::array{row.expansion({in[0], in[1], in[2], in[3]})})[0];
    });
}

}  // namespace

IntervalEvaluator::IntervalEvaluator(std::span<const Real> roots) {
    std::unordered_map<std::uint64_t, std::size_t> step_of;
    for (const Real& node : in_order(with_functions_expanded(roots))) {
        Step step{node};
        for (std::size_t a = 0; a < node->arguments.size(); ++a) step.arguments[a] = step_of.at(node->arguments[a]->id);
        step_of[node->id] = steps_.size();
        steps_.push_back(step);
    }
    ranges_.resize(steps_.size());
}

const std::vector<Range>& IntervalEvaluator::over(std::span<const Range> uniforms) {
    for (std::size_t s = 0; s < steps_.size(); ++s) {
        const auto& [node, from] = steps_[s];
        if (node->op == Op::constant) {
            ranges_[s] = {node->value, node->value};
        } else if (node->op == Op::uniform) {
            ranges_[s] = uniforms[static_cast<std::size_t>(node->slot)];
        } else {
            const Range b = node->arguments.size() > 1 ? ranges_[from[1]] : Range();
            ranges_[s] = enclose(node, ranges_[from[0]], b, ranges_[from[2]], ranges_[from[3]]);
        }
    }
    return ranges_;
}

}  // namespace orrery::gp
