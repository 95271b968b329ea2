#include "compute/formula/complex.hpp"

namespace orrery {

Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
}

Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
}

Complex operator-(const Complex& a) {
    return {-a.re, -a.im};
}

Complex operator*(const Complex& a, const Complex& b) {
    if (a.re.is(0) || a.im.is(0) || b.re.is(0) || b.im.is(0)) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    if (a.re.same_as(b.re) && a.im.same_as(-b.im)) return abs2(a);
    const std::vector<Real> parts{a.re, a.im, b.re, b.im};
    return {operation(Op::product_re, parts), operation(Op::product_im, parts)};
}

Complex operator/(const Complex& a, const Complex& b) {
    if (b.is_real()) return {a.re / b.re, a.is_real() ? a.im : a.im / b.re};
    return a * conj(b) / Complex(abs2(b));
}

Complex conj(const Complex& a) {
    return {a.re, -a.im};
}

Complex times_i(const Complex& a) {
    return {-a.im, a.re};
}

Real abs2(const Complex& a) {
    if (a.re.is(0) || a.im.is(0)) return a.re * a.re + a.im * a.im;
    const auto unsigned_part = [](const Real& part) { return part->op == Op::negate ? part->arguments[0] : part; };
    return operation(Op::abs2, {unsigned_part(a.re), unsigned_part(a.im)});
}

Real abs(const Complex& a) {
    return a.is_real() ? abs(a.re) : hypot(a.re, a.im);
}

Real dot(const Complex& a, const Complex& b) {
    return a.re.same_as(b.re) && a.im.same_as(b.im) ? abs2(a) : a.re * b.re + a.im * b.im;
}

Complex cis(const Real& phase) {
    if ((phase->dependence & on_uniforms) != 0 && (phase->dependence & on_space) != 0) {
        Real of_time, rest;
        for (const Real& term : terms_by_dependence(phase)) {
            Real& sum = term->dependence == on_uniforms ? of_time : rest;
            sum = sum + term;
        }
        if ((rest->dependence & ~on_space) == 0) return cis(rest) * cis(of_time);
    }
    return {cos(phase), sin(phase)};
}

Complex exp(const Complex& a) {
    const Complex size = exp(a.re), phasor = cis(a.im);
    if (phasor.re->op == Op::product_re) {  // A split phase: the size joins the factor that is a table.
        const auto& parts = phasor.re->arguments;
        return size * Complex(parts[0], parts[1]) * Complex(parts[2], parts[3]);
    }
    return size * phasor;
}

Complex log(const Complex& a) {
    return {log(abs(a)), atan2(a.im, a.re)};
}

Complex sqrt(const Complex& a) {
    const Real larger = sqrt((abs(a) + abs(a.re)) / 2);
    const Real smaller = select(larger, abs(a.im) / (2 * larger), 0);
    const Real on_the_left = less(a.re, 0);
    const Real im = select(on_the_left, larger, smaller);
    return {select(on_the_left, smaller, larger), select(less(a.im, 0), -im, im)};
}

Complex sinh(const Complex& a) {
    const Complex phasor = cis(a.im);
    return {sinh(a.re) * phasor.re, cosh(a.re) * phasor.im};
}

Complex cosh(const Complex& a) {
    const Complex phasor = cis(a.im);
    return {cosh(a.re) * phasor.re, sinh(a.re) * phasor.im};
}

Complex select(const Real& condition, const Complex& unless_zero, const Complex& if_zero) {
    return {select(condition, unless_zero.re, if_zero.re), select(condition, unless_zero.im, if_zero.im)};
}

std::vector<Real> parts_of(const std::vector<Complex>& values) {
    std::vector<Real> parts;
    for (const Complex& value : values) parts.insert(parts.end(), {value.re, value.im});
    return parts;
}

}  // namespace orrery
