#pragma once

#include <vector>

#include "compute/formula/graph.hpp"

namespace orrery {

/// Two nodes of a graph. A part that is known to be zero costs nothing in what is built from it.
struct Complex {
    Real re, im;

    Complex(double real = 0) : re(real) {}
    Complex(Real real, Real imaginary = 0) : re(std::move(real)), im(std::move(imaginary)) {}

    [[nodiscard]] bool is_zero() const { return re.is(0) && im.is(0); }
    [[nodiscard]] bool is_real() const { return im.is(0); }
    [[nodiscard]] Dependence dependence() const { return re->dependence | im->dependence; }
};

Complex operator+(const Complex& a, const Complex& b);
Complex operator-(const Complex& a, const Complex& b);
Complex operator*(const Complex& a, const Complex& b);
Complex operator/(const Complex& a, const Complex& b);
Complex operator-(const Complex& a);
Complex conj(const Complex& a);
Complex times_i(const Complex& a);
Real abs2(const Complex& a);
Real abs(const Complex& a);

/// Re(conj(a) b)
Real dot(const Complex& a, const Complex& b);

/// exp(i phase). A phase a(r) + b(t) becomes a table times a number of the host's, so t keeps its precision.
Complex cis(const Real& phase);

Complex exp(const Complex& a);
Complex log(const Complex& a);  ///< Principal value, like the next.
Complex sqrt(const Complex& a);
Complex sinh(const Complex& a);
Complex cosh(const Complex& a);
Complex select(const Real& condition, const Complex& unless_zero, const Complex& if_zero);

/// Real and imaginary parts in turn.
std::vector<Real> parts_of(const std::vector<Complex>& values);

}  // namespace orrery
