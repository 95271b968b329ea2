#include "compute/formula/constant_factors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <unordered_map>

namespace orrery {
namespace {

// As binary exponents. Float32 ends at ±126.
constexpr int extreme = 60;    ///< Two constants beyond this could not be multiplied.
constexpr int holdable = 80;   ///< Leaves room for a solver's own factors, such as its step.
constexpr int at_most = 1000;  ///< Float64 ends soon after.

/// What a node has in it, seen as a product.
struct Factors {
    int exponent = 0;          ///< Of the product of its constants.
    double variables = 1;      ///< How many other factors there are.
    bool has_extreme = false;  ///< Anywhere below it.
};

int bounded(double exponent) {
    return static_cast<int>(std::clamp<double>(std::round(exponent), -at_most, at_most));
}

/// The host computes it beforehand, in float64.
bool is_hoisted(const Real& node) {
    return node->dependence == on_uniforms || (node->dependence & ~on_space) == 0;
}

/// The p of f(c x) = cᵖ f(x), for the functions that have one.
std::optional<double> degree_of(const Real& node) {
    const Op op = node->op;
    if (op == Op::sqrt) return 0.5;
    if (op == Op::hypot) return 1;
    if (op == Op::abs2) return 2;
    if (op == Op::power) return node->arguments[1].constant();
    if (op == Op::less || op == Op::less_equal || op == Op::equal || op == Op::atan2) return 0;
    return std::nullopt;
}

/// For a sum, a selection or the like: the arguments that a factor in front of it would multiply.
std::span<const Real> terms_of(const Real& node) {
    const std::span<const Real> all = node->arguments;
    const Op op = node->op;
    if (op == Op::add || op == Op::subtract || op == Op::negate || op == Op::abs || op == Op::min || op == Op::max)
        return all;
    return op == Op::select ? all.subspan(1) : std::span<const Real>();
}

bool is_product(const Real& node) {
    return node->op == Op::multiply || node->op == Op::divide || node->op == Op::product_re ||
           node->op == Op::product_im;
}

/// The two sides of a product. Each is one real number, or the two parts of a complex one.
std::pair<std::span<const Real>, std::span<const Real>> sides_of(const Real& node) {
    const std::span<const Real> all = node->arguments;
    return {all.first(all.size() / 2), all.subspan(all.size() / 2)};
}

std::span<const Real> scaled_arguments(const Real& node) {
    return std::span(node->arguments).first(node->op == Op::power ? 1 : node->arguments.size());
}

class Gatherer {
public:
    explicit Gatherer(std::span<const Real> roots) {
        for (const Real& node : in_order(roots)) factors_[node->id] = count_factors(node);
    }

    /// 2^shift times the node.
    Real shifted(const Real& node, int shift) {
        if (const auto value = node.constant()) return std::ldexp(*value, shift);
        if (is_hoisted(node) || node->arguments.empty()) return std::ldexp(1.0, shift) * node;
        if (shift == 0 && !factors_.at(node->id).has_extreme) return node;
        const auto found = made_.find({node->id, shift});
        if (found != made_.end()) return found->second;
        const Real made = rebuilt(node, shift);
        made_.emplace(std::pair(node->id, shift), made);
        return made;
    }

private:
    /// Terms that are added are of like size, whatever their constants. The smallest exponent counts, so that a guard
    /// such as `+ 1e-300` changes nothing.
    [[nodiscard]] Factors common_to(std::span<const Real> terms) const {
        std::optional<int> exponent;
        Factors common{.variables = 0};
        for (const Real& term : terms) {
            const Factors& own = factors_.at(term->id);
            if (!term.is(0) && (!exponent || std::abs(own.exponent) < std::abs(*exponent))) exponent = own.exponent;
            common.variables = std::max(common.variables, own.variables);
            common.has_extreme = common.has_extreme || own.has_extreme;
        }
        common.exponent = exponent.value_or(0);
        return common;
    }

    [[nodiscard]] Factors count_factors(const Real& node) const {
        if (const auto value = node.constant()) {
            const int exponent = std::isfinite(*value) && *value != 0 ? std::ilogb(*value) : 0;
            return {exponent, 0, std::abs(exponent) > extreme};
        }
        Factors factors;
        if (is_product(node)) {
            const Factors left = common_to(sides_of(node).first), right = common_to(sides_of(node).second);
            factors = {bounded(left.exponent + (node->op == Op::divide ? -right.exponent : right.exponent)),
                       left.variables + right.variables};
        } else if (!terms_of(node).empty()) {
            factors = common_to(terms_of(node));
            factors.variables = std::max(factors.variables, 1.0);
        } else if (const auto degree = degree_of(node)) {
            factors.exponent = bounded(*degree * common_to(scaled_arguments(node)).exponent);
        }
        factors.has_extreme = common_to(node->arguments).has_extreme;
        return factors;
    }

    void shift_all(std::span<const Real> nodes, int shift, std::vector<Real>& to) {
        for (const Real& node : nodes) to.push_back(shifted(node, shift));
    }

    Real rebuilt(const Real& node, int shift) {
        if (is_product(node)) return product(node, shift);
        const std::span<const Real> all = node->arguments, terms = terms_of(node);
        if (const auto degree = degree_of(node)) return homogeneous(node, shift, *degree);
        std::vector<Real> arguments;
        if (node->op == Op::log) {
            const int exponent = factors_.at(all[0]->id).exponent,
                      inner = std::abs(exponent) > holdable ? -exponent : 0;
            return std::ldexp(1.0, shift) * (log(shifted(all[0], inner)) - inner * std::numbers::ln2);
        }
        if (node->op == Op::lookup) return std::ldexp(1.0, shift) * node;
        shift_all(all.first(all.size() - terms.size()), 0, arguments);
        shift_all(terms, shift, arguments);
        return std::ldexp(1.0, terms.empty() ? shift : 0) * operation(node->op, std::move(arguments));
    }

    Real product(const Real& node, int shift) {
        const auto [left, right] = sides_of(node);
        const Factors a = common_to(left), b = common_to(right);
        const int total = factors_.at(node->id).exponent + shift, sign = node->op == Op::divide ? -1 : 1;
        double left_share = a.variables / (a.variables + b.variables);
        if (a.variables == 0 || b.variables == 0) {
            // A constant holds the share of one variable, which then needs no multiplication of its own.
            const double variables = a.variables + b.variables;
            const double share = variables > 1 ? 1 / variables : std::abs(total) > holdable ? 0.5 : 1;
            left_share = a.variables == 0 ? share : 1 - share;
        }
        const int left_shift = bounded(left_share * total) - a.exponent;
        std::vector<Real> arguments;
        shift_all(left, left_shift, arguments);
        shift_all(right, sign * (shift - left_shift), arguments);
        return operation(node->op, std::move(arguments));
    }

    Real homogeneous(const Real& node, int shift, double degree) {
        const std::span<const Real> scaled = scaled_arguments(node);
        const int total = factors_.at(node->id).exponent + shift, own = common_to(scaled).exponent;
        // A factor in front will do, unless that or the argument is too far from 1.
        int inner = std::abs(own * std::max(1.0, std::abs(degree))) > holdable ? -own : 0;
        if (degree != 0 && std::abs(total) > holdable)
            inner = std::clamp(bounded(total / degree), -holdable, holdable) - own;
        inner -= inner % 2;  // So that a root stays exact.
        std::vector<Real> arguments;
        shift_all(scaled, inner, arguments);
        if (node->op == Op::power) arguments.push_back(node->arguments[1]);
        return std::exp2(shift - inner * degree) * operation(node->op, std::move(arguments));
    }

    std::unordered_map<std::uint64_t, Factors> factors_;
    std::map<std::pair<std::uint64_t, int>, Real> made_;
};

}  // namespace

std::vector<Real> with_constants_gathered(std::span<const Real> values) {
    if (std::ranges::all_of(values, is_hoisted)) return {values.begin(), values.end()};
    Gatherer gatherer(values);
    std::vector<Real> gathered;
    for (const Real& value : values) gathered.push_back(gatherer.shifted(value, 0));
    return gathered;
}

}  // namespace orrery
