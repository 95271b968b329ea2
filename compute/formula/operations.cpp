#include "compute/formula/operations.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "compute/formula/chain_rule.hpp"

namespace orrery {
namespace {
namespace operations {

using Kind = Operation::Kind;
using Infinite = Operation::Infinite;
using X = const Operands<double>&;
using G = const Operands<Real>&;
using D = const ChainRule&;
using Value = double (*)(X);
using Derivative = Real (*)(D);
using Expansion = Real (*)(G);

constexpr double two_over_root_pi = 2 * std::numbers::inv_sqrtpi;

// One constructor for each kind of row, so that a row with a part missing does not compile.

constexpr Operation leaf_row(Op op, std::string_view name) {
    return {op, name};
}

constexpr Operation arithmetic(Op op, std::string_view name, std::size_t arity, Value value, std::string_view text,
                               Derivative derivative, Infinite infinite = Infinite::nothing) {
    return {op, name, Kind::arithmetic, arity, value, derivative, text, nullptr, infinite};
}

constexpr Operation library(Op op, std::string_view name, std::size_t arity, Value value, std::string_view text,
                            Derivative derivative, Infinite infinite = Infinite::nothing) {
    return {op, name, Kind::library, arity, value, derivative, text, nullptr, infinite};
}

constexpr Operation composite(std::optional<Op> op, std::string_view name, std::size_t arity, Value value,
                              Expansion expansion, Derivative derivative, Infinite infinite = Infinite::nothing) {
    return {op, name, Kind::composite, arity, value, derivative, {}, expansion, infinite};
}

/// These arise in lowering, after differentiation.
constexpr Operation ir_only(Op op, std::string_view name, std::size_t arity, Value value, std::string_view text) {
    return arithmetic(op, name, arity, value, text, nullptr);
}

constexpr Operation in_formulas(Operation row) {
    row.in_formulas = true;
    return row;
}

constexpr Operation monotonic(Operation row) {
    row.is_monotonic = true;
    return row;
}

Real zero(D /*rule*/) {
    return 0;
}

/// `b` if `low < high` or if `b` is NaN, else `a`. So `min` and `max` are NaN if either argument is.
Real extremum(G x, const Real& low, const Real& high) {
    return operation(Op::if_unordered, {x.b, x.b, x.b, operation(Op::if_less, {low, high, x.b, x.a})});
}

/// A square underflows to 0 before its slope does.
Real sqrt_derivative(D d) {
    if (d.da.value.is(0)) return 0;
    return select(less(abs(d.da.value), 1e-15 * equal(d.y, 0)), 0, d.da.value * (0.5 / d.y));
}

Real atan2_derivative(D d) {
    const Real top = guarded_product(d.known.value_of(d.b), d.da) - guarded_product(d.known.value_of(d.a), d.db);
    return guarded_product({top, d.da.may_be_infinite || d.db.may_be_infinite}, {1 / (d.a * d.a + d.b * d.b)});
}

Real power_derivative(D d) {
    const Real by_base = guarded_product(d.known.value_of(d.b), {operation(Op::power, {d.a, d.b - 1}), true});
    const Real by_exponent = guarded_product(d.known.value_of(d.y), {log(d.a), true});
    return guarded_product({by_base, true}, d.da) + guarded_product({by_exponent, true}, d.db);
}

/// Of the product of two of the node's arguments.
Real product_rule(D d, std::size_t first, std::size_t second) {
    return d.known.product_rule(d.y->arguments[first], d.y->arguments[second]);
}

/// exp(x²) erfc(x). Beyond 50, where those factors leave the range of numbers, it is the asymptotic series.
double erfcx_value(X x) {
    const long double a = x.a;
    if (!(a > 50)) return static_cast<double>(std::exp(a * a) * std::erfc(a));
    long double series = 1;
    for (int n = 8; n > 0; --n) series = 1 - series * (2 * n - 1) / (2 * a * a);
    return static_cast<double>(std::numbers::inv_sqrtpi_v<long double> * series / a);
}

/// The K in erfcx(x) = 1 / (√π (x + K)), for x ≥ 0. The polynomial is a Chebyshev fit of (x + 3) K in
/// t = (x − 3) / (x + 3), with an error of 6e-17.
Real erfcx_remainder(const Real& x) {
    const Real reciprocal = 1 / (x + 3), t = 1 - 6 * reciprocal;
    Real polynomial;
    for (const double coefficient :
         {5.478745558970635e-09,  1.7314379421269107e-08,  -7.580980343430095e-08,  -1.38787002548183e-07,
          5.392776832843709e-07,  4.0055749348461634e-07,  -2.6298953520314034e-06, 4.5093544382371124e-07,
          9.687687354042108e-06,  -1.020424101895046e-05,  -2.689898714895146e-05,  5.9927580249592485e-05,
          4.602937624031261e-05,  -0.00024411776881174386, 4.040748232008261e-05,   0.0007668803756284815,
          -0.0007597591543089743, -0.0017567791657501814,  0.003904062906405274,    0.0016816379067616394,
          -0.013510130310837294,  0.009548786236457338,    0.03014657528682557,     -0.07012131509437342,
          0.0064148674858951205,  0.2450977624624742,      -0.622547056145653,      0.9112610670097033})
        polynomial = polynomial * t + coefficient;
    return polynomial * reciprocal;
}

/// Below 0 it is 2 exp(x²) − erfcx(−x). The exponential would magnify the rounding of x², so |x| is split into a head
/// whose square is exact, and the rest.
Real erfcx_expansion(G x) {
    const Real size = abs(x.a), positive = std::numbers::inv_sqrtpi / (size + erfcx_remainder(size));
    const Real bounded = min(size, 30), head = floor(64 * bounded) / 64;
    const Real growth = exp(head * head) * exp((bounded - head) * (bounded + head));
    return select(less(x.a, 0), 2 * growth - positive, positive);
}

/// 2 x y − 2 / √π, whose terms cancel for large x. There the equal −2 K y is used.
Real erfcx_derivative(D d) {
    const Real slope = select(less(d.a, 0), 2 * d.a * d.y - two_over_root_pi, -2 * erfcx_remainder(d.a) * d.y);
    return guarded_product({slope, true}, d.da);
}

// Each row: the name, the arity, the value, the device text or the expansion, and the derivative.
// clang-format off
constexpr std::array table{
    leaf_row(Op::constant, "constant"),
    leaf_row(Op::position, "position"),
    leaf_row(Op::mode, "mode"),
    leaf_row(Op::uniform, "uniform"),
    leaf_row(Op::per_trajectory, "per_trajectory"),
    leaf_row(Op::input, "input"),
    leaf_row(Op::noise, "noise"),
    leaf_row(Op::table, "table"),
    Operation{.op = Op::lookup, .name = "lookup", .kind = Kind::memory, .arity = 1, .derivative = zero},

    monotonic(arithmetic(Op::copy, "copy", 1, [](X x) { return x.a; }, "{0}",
        [](D d) { return d.da.value; })),
    monotonic(arithmetic(Op::add, "add", 2, [](X x) { return x.a + x.b; }, "{0} + {1}",
        [](D d) { return d.da.value + d.db.value; })),
    monotonic(arithmetic(Op::subtract, "subtract", 2, [](X x) { return x.a - x.b; }, "{0} - {1}",
        [](D d) { return d.da.value - d.db.value; })),
    arithmetic(Op::multiply, "multiply", 2, [](X x) { return x.a * x.b; }, "{0} * {1}",
        [](D d) { return product_rule(d, 0, 1); }),
    arithmetic(Op::divide, "divide", 2, [](X x) { return x.a / x.b; }, "real_divide({0}, {1})",
        [](D d) { return d.known.quotient_rule(d.y); }, Infinite::value_and_derivative),
    monotonic(arithmetic(Op::negate, "negate", 1, [](X x) { return -x.a; }, "-{0}",
        [](D d) { return -d.da.value; })),
    arithmetic(Op::abs, "abs", 1, [](X x) { return std::abs(x.a); }, "abs({0})",
        [](D d) { return guarded_product({less(0, d.a) - less(d.a, 0)}, d.da); }),
    in_formulas(monotonic(composite(Op::min, "min", 2, [](X x) { return x.b < x.a || std::isnan(x.b) ? x.b : x.a; },
        [](G x) { return extremum(x, x.b, x.a); },
        [](D d) { return select(less(d.b, d.a), d.db.value, d.da.value); }))),
    in_formulas(monotonic(composite(Op::max, "max", 2, [](X x) { return x.a < x.b || std::isnan(x.b) ? x.b : x.a; },
        [](G x) { return extremum(x, x.a, x.b); },
        [](D d) { return select(less(d.a, d.b), d.db.value, d.da.value); }))),
    in_formulas(monotonic(arithmetic(Op::floor, "floor", 1, [](X x) { return std::floor(x.a); }, "floor({0})", zero))),
    arithmetic(Op::sqrt, "sqrt", 1, [](X x) { return std::sqrt(x.a); }, "real_sqrt({0})",
        sqrt_derivative, Infinite::derivative),
    monotonic(composite(Op::less, "less", 2, [](X x) { return x.a < x.b ? 1.0 : 0.0; },
        [](G x) { return operation(Op::if_less, {x.a, x.b, 1, 0}); }, zero)),
    monotonic(composite(Op::less_equal, "less_equal", 2, [](X x) { return x.a <= x.b ? 1.0 : 0.0; },
        [](G x) { return operation(Op::if_less_equal, {x.a, x.b, 1, 0}); }, zero)),
    composite(Op::equal, "equal", 2, [](X x) { return x.a == x.b ? 1.0 : 0.0; },
        [](G x) { return operation(Op::if_equal, {x.a, x.b, 1, 0}); }, zero),
    composite(Op::select, "select", 3, [](X x) { return x.a != 0 ? x.b : x.c; },
        [](G x) { return operation(Op::if_equal, {x.a, 0, x.c, x.b}); },
        [](D d) { return d.known.select_rule(d.y); }),
    composite(Op::abs2, "abs2", 2, [](X x) { return x.a * x.a + x.b * x.b; },
        [](G x) { return x.a * x.a + x.b * x.b; },
        [](D d) {
            return 2 * (guarded_product(d.known.value_of(d.a), d.da) + guarded_product(d.known.value_of(d.b), d.db));
        }),
    composite(Op::product_re, "product_re", 4, [](X x) { return x.a * x.c - x.b * x.d; },
        [](G x) { return x.a * x.c - x.b * x.d; },
        [](D d) { return product_rule(d, 0, 2) - product_rule(d, 1, 3); }),
    composite(Op::product_im, "product_im", 4, [](X x) { return x.a * x.d + x.b * x.c; },
        [](G x) { return x.a * x.d + x.b * x.c; },
        [](D d) { return product_rule(d, 0, 3) + product_rule(d, 1, 2); }),

    library(Op::sin, "sin", 1, [](X x) { return std::sin(x.a); }, "cis({0}).y",
        [](D d) { return cos(d.a) * d.da.value; }),
    library(Op::cos, "cos", 1, [](X x) { return std::cos(x.a); }, "cis({0}).x",
        [](D d) { return -guarded_product({sin(d.a)}, d.da); }),
    monotonic(library(Op::exp, "exp", 1, [](X x) { return std::exp(x.a); }, "real_exp({0})",
        [](D d) { return guarded_product({d.y, true}, d.da); }, Infinite::value_and_derivative)),
    library(Op::log, "log", 1, [](X x) { return std::log(x.a); }, "real_log({0})",
        [](D d) { return select(d.da.value, d.da.value / d.a, 0); }, Infinite::value_and_derivative),
    monotonic(library(Op::sinh, "sinh", 1, [](X x) { return std::sinh(x.a); }, "real_sinh({0})",
        [](D d) { return guarded_product({cosh(d.a), true}, d.da); }, Infinite::value_and_derivative)),
    monotonic(library(Op::tanh, "tanh", 1, [](X x) { return std::tanh(x.a); }, "real_tanh({0})",
        [](D d) { return guarded_product({1 - d.y * d.y}, d.da); })),
    in_formulas(monotonic(library(Op::erf, "erf", 1, [](X x) { return std::erf(x.a); }, "real_erf({0})",
        [](D d) { return guarded_product({two_over_root_pi * exp(-(d.a * d.a))}, d.da); }))),
    // Adding 0 turns -0 into +0, so that the sign of a zero does not move the angle by π.
    in_formulas(library(Op::atan2, "atan2", 2, [](X x) { return std::atan2(x.a + 0.0, x.b + 0.0); },
        "real_atan2({0}, {1})", atan2_derivative, Infinite::derivative)),
    library(Op::power, "power", 2, [](X x) { return std::pow(x.a, x.b); }, "real_pow({0}, {1})",
        power_derivative, Infinite::value_and_derivative),
    in_formulas(library(Op::hypot, "hypot", 2, [](X x) { return std::hypot(x.a, x.b); }, "real_hypot({0}, {1})",
        [](D d) { return select(d.y, (d.a * d.da.value + d.b * d.db.value) * (1 / d.y), 0); })),

    ir_only(Op::multiply_add, "multiply_add", 3, [](X x) { return x.a * x.b + x.c; }, "{0} * {1} + {2}"),
    ir_only(Op::multiply_subtract, "multiply_subtract", 3, [](X x) { return x.a * x.b - x.c; }, "{0} * {1} - {2}"),
    ir_only(Op::negate_multiply_add, "negate_multiply_add", 3, [](X x) { return x.c - x.a * x.b; }, "{2} - {0} * {1}"),
    ir_only(Op::if_less, "if_less", 4, [](X x) { return x.a < x.b ? x.c : x.d; }, "{0} < {1} ? {2} : {3}"),
    ir_only(Op::if_less_equal, "if_less_equal", 4, [](X x) { return x.a <= x.b ? x.c : x.d; },
        "{0} <= {1} ? {2} : {3}"),
    ir_only(Op::if_equal, "if_equal", 4, [](X x) { return x.a == x.b ? x.c : x.d; }, "{0} == {1} ? {2} : {3}"),
    ir_only(Op::if_unordered, "if_unordered", 4, [](X x) { return std::isunordered(x.a, x.b) ? x.c : x.d; },
        "isnan({0}) || isnan({1}) ? {2} : {3}"),
    Operation{.op = Op::store, .name = "store", .kind = Kind::memory, .arity = 1},

    in_formulas(monotonic(composite(std::nullopt, "erfcx", 1, erfcx_value, erfcx_expansion, erfcx_derivative,
        Infinite::value_and_derivative))),
};
// clang-format on

constexpr bool follows_the_enumerators() {
    for (std::size_t row = 0; row <= static_cast<std::size_t>(Op::store); ++row) {
        if (table.at(row).op != static_cast<Op>(row)) return false;
    }
    return true;
}
static_assert(follows_the_enumerators(), "each enumerator of Op needs its row, in the same order");

}  // namespace operations
}  // namespace

std::span<const Operation> operation_table() {
    return operations::table;
}

const Operation& table_row(Op op) {
    return operations::table[static_cast<std::size_t>(op)];
}

}  // namespace orrery
