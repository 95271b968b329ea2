#include "compute/formula/constant_factors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "compute/cpu/elementwise.hpp"
#include "compute/formula/formula.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

constexpr double hbar = 1.054571817e-34, mass = 1.443e-25, g = 5.1e-51, k3 = 5.8e-42;

double value_of(const std::string& text, double u, double v, Precision precision) {
    const Real first = leaf(Op::input, 0), second = leaf(Op::input, 1);
    const Scope scope{{"hbar", Real(hbar)},
                      {"m", Real(mass)},
                      {"g", Real(g)},
                      {"K3", Real(k3)},
                      {"u", first},
                      {"v", second},
                      {"psi", Complex(first, second)}};
    return cpu::evaluate_elementwise(std::array{Formula(text).lower(scope).value.re}, {{u}, {v}}, 1, precision)[0][0];
}

TEST(ConstantFactors, FormulasInSiWorkInFloat32) {
    struct Case {
        std::string text;
        double u, v, wanted;
    };
    const double n = 25e20;
    for (const auto& [text, u, v, wanted] :
         std::vector<Case>{{"g*abs2(psi)/hbar", 3e10, 4e10, g * n / hbar},
                           {"(g*u + 2*g*v)/hbar", 1e20, 2e20, 5e20 * g / hbar},
                           {"(1e-30 + g*u)/hbar", 1e20, 0, (1e-30 + g * 1e20) / hbar},
                           {"K3*abs2(psi)*abs2(psi)", 3e10, 4e10, k3 * n * n},
                           {"abs(psi)^4*K3", 3e10, 4e10, k3 * n * n},
                           {"real((g - i*g)*psi*psi)/hbar", 3e10, 4e10, g * 17e20 / hbar},
                           {"0.5e60*abs2(psi)", 3e-30, 4e-30, 12.5},
                           {"sqrt(2*m*u)/hbar", 1e-30, 0, std::sqrt(2 * mass * 1e-30) / hbar},
                           {"sqrt(hbar^2*u^2 + 1e-50)/1e-25", 1e9, 0, std::sqrt(hbar * hbar * 1e18 + 1e-50) / 1e-25},
                           {"(g*u)^1.5/hbar/1e-15", 1e20, 0, std::pow(g * 1e20, 1.5) / hbar / 1e-15},
                           {"log(g*hbar*u)", 3, 0, std::log(g * hbar * 3)},
                           {"exp(-hbar^2*u^2/(2*m)/1e-29)", 1e7, 0, std::exp(-hbar * hbar * 1e14 / (2 * mass) / 1e-29)},
                           {"hbar^2*u^2 < 1e-50", 1e8, 0, 1},
                           {"if(u > 0, g*u, 3*g)/(g*v)", -1, 2, 1.5},
                           // These work as they are typed, and must go on doing so.
                           {"1/(1 + (u/1e-20)^8)", 1e-20, 0, 0.5},
                           {"(u/1e20)^8*v", 2e20, 3, 768},
                           {"v/(abs(u) + 1e-300)", 2, 3, 1.5},
                           {"min(u, 1e300)*max(v, -1e300)", 2, 3, 6}}) {
        EXPECT_NEAR(value_of(text, u, v, Precision::float32) / wanted, 1, 2e-6) << text;
        EXPECT_NEAR(value_of(text, u, v, Precision::float64) / wanted, 1, 1e-13) << text;
    }
}

TEST(ConstantFactors, TheOrderOfTypingDoesNotMatter) {
    std::mt19937 random(1);
    std::vector<std::string> factors{"*hbar", "*hbar", "*u", "*u", "/m", "/1.6e-19", "*g", "/hbar", "*v", "/2"};
    const double wanted = hbar * 1e18 / mass / 1.6e-19 * g * 1e20 / 2 * 1e10;
    factors.emplace_back("*1e10");
    for (int trial = 0; trial < 200; ++trial) {
        std::ranges::shuffle(factors, random);
        const std::string text = fmt::format("1{}", fmt::join(factors, ""));
        EXPECT_NEAR(value_of(text, 1e9, 1e20, Precision::float32) / wanted, 1, 2e-6) << text;
    }
}

TEST(ConstantFactors, OrdinaryFormulasStayAsTheyAre) {
    const Real u = leaf(Op::input, 0), value = floor(u / 49) * 1e-9 + sqrt(1e12 * u);
    EXPECT_TRUE(with_constants_gathered(std::array{value})[0].same_as(value));
}

}  // namespace
}  // namespace orrery::test
