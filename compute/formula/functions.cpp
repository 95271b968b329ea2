#include "compute/formula/functions.hpp"

#include <cmath>
#include <numbers>

#include "compute/formula/operations.hpp"

namespace orrery {
namespace {

using Arguments = const std::vector<Typed>&;

Complex over_i(const Complex& z) {
    return -times_i(z);
}

Complex whole_power(const Complex& base, int exponent) {
    if (exponent < 0) return 1.0 / whole_power(base, -exponent);
    if (exponent <= 1) return exponent == 0 ? Complex(1) : base;
    // |z|² without the root.
    if (exponent == 2 && base.is_real() && base.re->op == Op::hypot) {
        return abs2(Complex(base.re->arguments[0], base.re->arguments[1]));
    }
    if (exponent == 2) return base * base;
    return whole_power(whole_power(base, 2), exponent / 2) * whole_power(base, exponent % 2);
}

Typed power(Arguments a) {
    const Complex &base = a[0].value, &exponent = a[1].value;
    const bool complex = a[0].complex || a[1].complex;
    if (!complex && base.re.constant() && exponent.re.constant()) return operation(Op::power, {base.re, exponent.re});
    if (exponent.is_real() && exponent.re.constant()) {
        const double p = exponent.re->value;
        if (p == std::round(p) && std::abs(p) <= 64) return {whole_power(base, static_cast<int>(p)), complex};
        if (p == 0.5 && !complex) return sqrt(base.re);
    }
    if (!complex) return operation(Op::power, {base.re, exponent.re});
    return select(abs(base), exp(exponent * log(base)), equal(abs(exponent), 0));
}

Complex complex_tanh(const Complex& z) {
    const Real t = tanh(z.re);
    const Complex phasor = cis(z.im);
    return Complex(t * phasor.re, phasor.im) / Complex(phasor.re, t * phasor.im);
}

/// The logarithms below lose a small argument beside 1.
Complex near_zero_or(const Complex& z, double cubic, double quintic, const Complex& elsewhere) {
    return select(less(abs2(z), 1e-5), z * (1.0 + z * z * (cubic + quintic * z * z)), elsewhere);
}

Complex complex_asin(const Complex& z) {
    const Complex sign = select(less(0, z.im), Real(-1), Real(1));  // In the other half plane the two terms cancel.
    return near_zero_or(z, 1.0 / 6, 3.0 / 40, sign * over_i(log(times_i(sign * z) + sqrt(1.0 - z * z))));
}

Complex complex_atan(const Complex& z) {
    return near_zero_or(z, -1.0 / 3, 1.0 / 5, times_i(log(1.0 - times_i(z)) - log(1.0 + times_i(z))) / 2.0);
}

Real cosine_from_sine(const Real& x) {
    return sqrt((1 - x) * (1 + x));
}

/// A function with one form for real arguments and one for complex ones.
Function either(Real (*real_form)(const Real&), Complex (*complex_form)(const Complex&)) {
    return {1, false,
            [=](Arguments a) { return a[0].complex ? Typed(complex_form(a[0].value)) : real_form(a[0].value.re); }};
}

Function real_valued(Real (*form)(const Complex&)) {
    return {1, false, [=](Arguments a) -> Typed { return form(a[0].value); }};
}

Function binary_operator(Complex (*form)(const Complex&, const Complex&)) {
    return {2, false, [=](Arguments a) { return Typed(form(a[0].value, a[1].value), a[0].complex || a[1].complex); }};
}

Function real_pair(Real (*form)(const Real&, const Real&)) {
    return {2, true, [=](Arguments a) -> Typed { return form(a[0].value.re, a[1].value.re); }};
}

/// Adds the real functions that the table of operations offers to formulas.
std::map<std::string_view, Function> with_table_functions(std::map<std::string_view, Function> functions) {
    for (std::size_t index = 0; index < operation_table().size(); ++index) {
        const Operation& row = operation_table()[index];
        const auto apply = [op = static_cast<Op>(index)](Arguments a) -> Typed {
            std::vector<Real> reals;
            for (const Typed& argument : a) reals.push_back(argument.value.re);
            return operation(op, std::move(reals));
        };
        if (row.in_formulas) functions.emplace(row.name, Function{row.arity, true, apply});
    }
    return functions;
}

Real same(const Complex& a, const Complex& b) {
    return equal(a.re, b.re) * equal(a.im, b.im);
}

}  // namespace

const std::map<std::string_view, Function>& formula_functions() {
    using R = const Real&;
    using C = const Complex&;
    using std::numbers::log10e, std::numbers::pi;
    // clang-format off
    static const auto functions = with_table_functions({
        {"+", binary_operator([](C a, C b) { return a + b; })},
        {"-", binary_operator([](C a, C b) { return a - b; })},
        {"*", binary_operator([](C a, C b) { return a * b; })},
        {"/", binary_operator([](C a, C b) { return a / b; })},
        {"^", {2, false, power}},
        {"-x", either([](R x) { return -x; }, [](C z) { return -z; })},
        {"<", real_pair([](R a, R b) { return less(a, b); })},
        {">", real_pair([](R a, R b) { return less(b, a); })},
        {"<=", real_pair([](R a, R b) { return less_equal(a, b); })},
        {">=", real_pair([](R a, R b) { return less_equal(b, a); })},
        {"==", {2, false, [](Arguments a) -> Typed { return same(a[0].value, a[1].value); }}},
        {"!=", {2, false, [](Arguments a) -> Typed { return 1 - same(a[0].value, a[1].value); }}},
        {"if", {3, false, [](Arguments a) {
            const Real condition = a[0].complex ? abs(a[0].value) : a[0].value.re;
            return Typed(select(condition, a[1].value, a[2].value), a[1].complex || a[2].complex);
        }}},
        {"sin", either([](R x) { return cis(x).im; }, [](C z) { return over_i(sinh(times_i(z))); })},
        {"cos", either([](R x) { return cis(x).re; }, [](C z) { return cosh(times_i(z)); })},
        {"tan", either([](R x) { return sin(x) / cos(x); }, [](C z) { return over_i(complex_tanh(times_i(z))); })},
        {"asin", either([](R x) { return atan2(x, cosine_from_sine(x)); }, complex_asin)},
        {"acos", either([](R x) { return atan2(cosine_from_sine(x), x); }, [](C z) { return pi / 2 - complex_asin(z); })},
        {"atan", either([](R x) { return atan2(x, 1); }, complex_atan)},
        {"sinh", either([](R x) { return sinh(x); }, [](C z) { return sinh(z); })},
        {"cosh", either([](R x) { return cosh(x); }, [](C z) { return cosh(z); })},
        {"tanh", either([](R x) { return tanh(x); }, complex_tanh)},
        {"sech", either([](R x) { return 1 / cosh(x); }, [](C z) {
            const Complex decay = exp(select(less(z.re, 0), z, -z));
            return 2.0 * decay / (1.0 + decay * decay);
        })},
        {"exp", either([](R x) { return exp(x); }, [](C z) { return exp(z); })},
        {"log", either([](R x) { return log(x); }, [](C z) { return log(z); })},
        {"log10", either([](R x) { return x.constant() ? Real(std::log10(x->value)) : log10e * log(x); },
                         [](C z) { return log10e * log(z); })},
        {"sqrt", either([](R x) { return sqrt(x); }, [](C z) { return sqrt(z); })},
        {"conj", either([](R x) { return x; }, [](C z) { return conj(z); })},
        {"sign", either([](R x) { return less(0, x) - less(x, 0); }, [](C z) { return select(abs(z), z / abs(z), 0.0); })},
        {"abs", real_valued([](C z) { return abs(z); })},
        {"abs2", real_valued([](C z) { return abs2(z); })},
        {"real", real_valued([](C z) { return z.re; })},
        {"imag", real_valued([](C z) { return z.im; })},
        {"arg", real_valued([](C z) { return atan2(z.im, z.re); })},
        {"mod", real_pair([](R a, R b) { return a - b * floor(a / b); })},
    });
    // clang-format on
    return functions;
}

}  // namespace orrery
