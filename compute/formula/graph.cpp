#include "compute/formula/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "compute/formula/operations.hpp"

namespace orrery {
namespace {

/// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    std::uint64_t z = (hash ^ (hash >> 29U)) * 0xD6E8FEB86659FD93 + value + 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EB;
    return z ^ (z >> 31U);
}

std::shared_ptr<const Node> hashed(Node node) {
    const std::uint64_t kind = mix(static_cast<std::uint64_t>(node.op), static_cast<std::uint64_t>(node.slot));
    node.id = mix(kind, std::bit_cast<std::uint64_t>(node.value));
    node.form = is_runtime_constant(node.value) ? kind : node.id;
    if (node.data) node.id = mix(node.id, node.data_hash);
    for (const Real& argument : node.arguments) {
        node.id = mix(node.id, argument->id);
        node.form = mix(node.form, argument->form);
        node.dependence |= argument->dependence;
    }
    return std::make_shared<const Node>(std::move(node));
}

/// The order of the operands of sums and products.
bool comes_after(const Real& a, const Real& b) {
    return std::pair(a->form, a->id) > std::pair(b->form, b->id);
}

bool is_negation(const Real& a) {
    return a->op == Op::negate;
}

bool is_power_of_two(double value) {
    int exponent = 0;
    return std::abs(std::frexp(value, &exponent)) == 0.5 && std::isnormal(1 / value);
}

/// Products keep a constant factor first.
bool is_scaled(const Real& a) {
    return a->op == Op::multiply && a->arguments[0]->op == Op::constant;
}

/// Sums keep a constant term first.
bool is_shifted(const Real& a) {
    return a->op == Op::add && a->arguments[0]->op == Op::constant;
}

/// Whether the two are the cosine and the sine of one angle.
bool is_cosine_and_sine(const Real& a, const Real& b) {
    return a->op == Op::cos && b->op == Op::sin && a->arguments[0].same_as(b->arguments[0]);
}

std::optional<Real> simpler_difference(const Real& a, const Real& b) {
    if (b.is(0)) return a;
    if (a.is(0)) return -b;
    if (a.same_as(b)) return Real(0);
    if (is_negation(b)) return a + b->arguments[0];
    if (b.constant()) return a + -b;
    // What both sides share cancels: G(u) − G(v) is then cheaper, and more exact.
    const bool alike = (is_scaled(a) && is_scaled(b)) || (is_shifted(a) && is_shifted(b));
    if (!alike || !a->arguments[0].same_as(b->arguments[0]) || (a->dependence & on_state) == 0) return std::nullopt;
    const Real rest = a->arguments[1] - b->arguments[1];
    return is_scaled(a) ? a->arguments[0] * rest : rest;
}

/// |exp(iθ) w|² = |w|²
std::optional<Real> simpler_modulus(const Real& re, const Real& im) {
    if (re->op != Op::product_re || !im.same_as(operation(Op::product_im, re->arguments))) return std::nullopt;
    const auto& parts = re->arguments;
    return is_cosine_and_sine(parts[0], parts[1]) ? std::optional(operation(Op::abs2, {parts[2], parts[3]}))
                                                  : std::nullopt;
}

std::optional<Real> simpler_product(const Real& a, const Real& b) {
    if (b.constant()) return b * a;
    if (a.is(0)) return a;
    if (a.is(1)) return b;
    if (a.is(-1)) return -b;
    if (a.constant() && is_scaled(b)) return (a * b->arguments[0]) * b->arguments[1];
    // One multiply-add. Not for tables, where x − 1 must stay exactly 0 at x = 1.
    if (a.constant() && is_shifted(b) && (b->dependence & on_state) != 0)
        return a * b->arguments[0] + a * b->arguments[1];
    if (is_negation(b)) return a.constant() ? -a * b->arguments[0] : -(a * b->arguments[0]);
    if (is_negation(a)) return -(a->arguments[0] * b);
    if (!a.constant() && comes_after(a, b)) return b * a;
    return std::nullopt;
}

std::optional<Real> simpler_sum(const Real& a, const Real& b) {
    if (a.is(0)) return b;
    if (b.is(0)) return a;
    if (is_negation(b)) return a - b->arguments[0];
    if (is_negation(a)) return b - a->arguments[0];
    if (b.constant() || (!a.constant() && comes_after(a, b))) return b + a;
    return std::nullopt;
}

std::optional<Real> simpler_negation(const Real& a) {
    if (is_negation(a)) return a->arguments[0];
    if (is_scaled(a)) return -a->arguments[0] * a->arguments[1];
    if (is_shifted(a) && is_scaled(a->arguments[1])) return -a->arguments[0] + -a->arguments[1];
    return std::nullopt;
}

std::optional<Real> simpler(Op op, const std::vector<Real>& arguments) {
    const Real &a = arguments.front(), &b = arguments.back();
    if (op == Op::add) return simpler_sum(a, b);
    if (op == Op::subtract) return simpler_difference(a, b);
    if (op == Op::multiply) return simpler_product(a, b);
    if (op == Op::negate) return simpler_negation(a);
    if (op == Op::abs2) return simpler_modulus(a, b);
    // Only where the reciprocal is exact: floor(x / 49) must be 1 at x = 49.
    if (op == Op::divide && b.constant() && is_power_of_two(b->value)) return (1 / b->value) * a;
    if (op == Op::divide && a.is(0) && !b.constant()) return a;
    if (op == Op::select && a.constant()) return a.is(0) ? b : arguments[1];
    if (op == Op::select && arguments[1].same_as(b)) return b;
    return std::nullopt;
}

Real hashed_lookup(const Samples& data, std::uint64_t data_hash, const Real& index) {
    if (index.constant()) return data->at(static_cast<std::size_t>(index->value));
    return Real(hashed({.op = Op::lookup, .arguments = {index}, .data = data, .data_hash = data_hash}));
}

void visit(const Real& node, const std::function<bool(const Real&)>& stop, std::unordered_set<std::uint64_t>& seen,
           std::vector<Real>& order) {
    if (!seen.insert(node->id).second) return;
    if (!stop || !stop(node)) {
        for (const Real& argument : node->arguments) visit(argument, stop, seen, order);
    }
    order.push_back(node);
}

void collect_terms(const Real& value, double factor, int& budget, std::map<Dependence, Real>& terms) {
    const auto& parts = value->arguments;
    const bool worth_opening = std::popcount(value->dependence) > 1 && --budget > 0;
    if (worth_opening && (value->op == Op::add || value->op == Op::subtract)) {
        collect_terms(parts[0], factor, budget, terms);
        collect_terms(parts[1], value->op == Op::add ? factor : -factor, budget, terms);
    } else if (worth_opening && (is_negation(value) || is_scaled(value))) {
        collect_terms(parts.back(), is_scaled(value) ? factor * parts[0]->value : -factor, budget, terms);
    } else if (worth_opening && value->op == Op::divide && parts[1].constant()) {
        collect_terms(parts[0], factor / parts[1]->value, budget, terms);
    } else {
        Real& term = terms[value->dependence];
        term = term + factor * value;
    }
}

}  // namespace

bool is_runtime_constant(double constant) {
    const double size = std::abs(constant);
    return size != 0 && size != 0.5 && size != 1 && size != 2;
}

// Adding 0 turns -0 into +0, so that there is one zero.
Real::Real(double value) : node_(hashed({.value = value + 0.0})) {}

std::optional<double> Real::constant() const {
    return node_->op == Op::constant ? std::optional(node_->value) : std::nullopt;
}

bool Real::same_as(const Real& other) const {
    return node_->id == other->id;
}

Real leaf(Op op, int slot) {
    const bool spatial = op == Op::position || op == Op::mode;
    const Dependence other = op == Op::uniform ? on_uniforms : on_state;
    return Real(hashed({.op = op, .slot = slot, .dependence = spatial ? 1U << static_cast<unsigned>(slot) : other}));
}

Real table_leaf(int slot, Dependence axes) {
    return Real(hashed({.op = Op::table, .slot = slot, .dependence = axes}));
}

Real lookup(const Samples& data, const Real& index) {
    const std::string_view bytes(reinterpret_cast<const char*>(data->data()), data->size() * sizeof(double));
    return hashed_lookup(data, std::hash<std::string_view>()(bytes), index);
}

Real operation(Op op, std::vector<Real> arguments) {
    if (op != Op::copy && std::ranges::all_of(arguments, [](const Real& a) { return a->op == Op::constant; })) {
        std::array<double, 4> values{};
        std::ranges::transform(arguments, values.begin(), [](const Real& a) { return a->value; });
        return compute(op, values);
    }
    if (auto simple = simpler(op, arguments)) return *simple;
    return Real(hashed({.op = op, .arguments = std::move(arguments)}));
}

double compute(Op op, std::span<const double> arguments) {
    return table_row(op).value({arguments[0], arguments[1], arguments[2], arguments[3]});
}

// clang-format off
Real operator+(const Real& a, const Real& b) { return operation(Op::add, {a, b}); }
Real operator-(const Real& a, const Real& b) { return operation(Op::subtract, {a, b}); }
Real operator*(const Real& a, const Real& b) { return operation(Op::multiply, {a, b}); }
Real operator/(const Real& a, const Real& b) { return operation(Op::divide, {a, b}); }
Real operator-(const Real& a) { return operation(Op::negate, {a}); }
Real abs(const Real& a) { return operation(Op::abs, {a}); }
Real min(const Real& a, const Real& b) { return operation(Op::min, {a, b}); }
Real max(const Real& a, const Real& b) { return operation(Op::max, {a, b}); }
Real floor(const Real& a) { return operation(Op::floor, {a}); }
Real sqrt(const Real& a) { return operation(Op::sqrt, {a}); }
Real less(const Real& a, const Real& b) { return operation(Op::less, {a, b}); }
Real less_equal(const Real& a, const Real& b) { return operation(Op::less_equal, {a, b}); }
Real equal(const Real& a, const Real& b) { return operation(Op::equal, {a, b}); }
Real sin(const Real& a) { return operation(Op::sin, {a}); }
Real cos(const Real& a) { return operation(Op::cos, {a}); }
Real exp(const Real& a) { return operation(Op::exp, {a}); }
Real log(const Real& a) { return operation(Op::log, {a}); }
Real sinh(const Real& a) { return operation(Op::sinh, {a}); }
Real cosh(const Real& a) { return (exp(a) + exp(-a)) / 2; }
Real tanh(const Real& a) { return operation(Op::tanh, {a}); }
Real atan2(const Real& y, const Real& x) { return operation(Op::atan2, {y, x}); }
Real hypot(const Real& a, const Real& b) { return operation(Op::hypot, {a, b}); }
// clang-format on

Real select(const Real& condition, const Real& unless_zero, const Real& if_zero) {
    return operation(Op::select, {condition, unless_zero, if_zero});
}

std::vector<Real> in_order(std::span<const Real> roots, const std::function<bool(const Real&)>& stop) {
    std::unordered_set<std::uint64_t> seen;
    std::vector<Real> order;
    for (const Real& root : roots) visit(root, stop, seen, order);
    return order;
}

std::vector<Real> substitute(std::span<const Real> roots,
                             const std::function<std::optional<Real>(const Real&)>& replacement) {
    std::unordered_map<std::uint64_t, Real> rebuilt;
    const auto replaced = [&](const Real& node) {
        const auto other = replacement(node);
        if (other) rebuilt.emplace(node->id, *other);
        return other.has_value();
    };
    const auto counterparts = [&](std::span<const Real> nodes) {
        std::vector<Real> result;
        for (const Real& node : nodes) result.push_back(rebuilt.at(node->id));
        return result;
    };
    for (const Real& node : in_order(roots, replaced)) {
        if (rebuilt.contains(node->id)) continue;
        auto arguments = counterparts(node->arguments);
        if (arguments.empty()) {
            rebuilt.emplace(node->id, node);
        } else {
            rebuilt.emplace(node->id, node->op == Op::lookup ? hashed_lookup(node->data, node->data_hash, arguments[0])
                                                             : operation(node->op, std::move(arguments)));
        }
    }
    return counterparts(roots);
}

std::vector<Real> terms_by_dependence(const Real& value) {
    std::map<Dependence, Real> terms;
    int budget = 1000;  // Shared subexpressions could otherwise be opened exponentially often.
    collect_terms(value, 1, budget, terms);
    std::vector<Real> result;
    for (const auto& [dependence, term] : terms) {
        if (!term.is(0)) result.push_back(term);
    }
    return result;
}

}  // namespace orrery
