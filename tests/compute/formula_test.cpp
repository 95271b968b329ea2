#include "compute/formula/formula.hpp"

#include <fmt/format.h>

#include <random>

#include "compute/formula/matrix.hpp"
#include "compute/grid/leaves.hpp"
#include "compute/grid/tabulate.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Number = std::complex<double>;

Number constant_of(const Complex& value) {
    return {value.re.constant().value(), value.im.constant().value()};
}

Number value_of(const std::string& text, const Scope& scope = {}) {
    return constant_of(Formula(text).lower(scope).value);
}

TEST(Formula, FollowsThePrecedenceOfMathematics) {
    const std::map<std::string, double> values{
        {"-2^2", -4},    {"2^3^2", 512}, {"2**-1", 0.5},     {"1 - 2 - 3", -4}, {"8/4/2", 1},        {"1 + 2*3 < 8", 1},
        {"2 >= 3", 0},   {"i*i", -1},    {"if(0, 1, 2)", 2}, {"mod(-1, 3)", 2}, {"floor(49/49)", 1}, {"3 − 1", 2},
        {"1e-3*1E3", 1}, {"(-2)^3", -8}, {"i == i", 1},      {"sign(-3)", -1},  {"log10(1000)", 3},  {".5 + 2.", 2.5}};
    for (const auto& [text, value] : values) EXPECT_EQ(value_of(text), value) << text;
}

TEST(Formula, AgreesWithTheStandardLibraryOnComplexArguments) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    for (int trial = 0; trial < 100; ++trial) {
        const Number z = Number(normal(random), normal(random)) * (trial % 10 == 0 ? 1e-9 : 1.0),
                     w(normal(random), normal(random));
        const Scope scope{{"z", Complex(z.real(), z.imag())}, {"w", Complex(w.real(), w.imag())}};
        const std::map<std::string, Number> wanted{
            {"sin(z)", sin(z)},     {"cos(z)", cos(z)},         {"tan(z)", tan(z)},   {"asin(z)", asin(z)},
            {"acos(z)", acos(z)},   {"atan(z)", atan(z)},       {"sinh(z)", sinh(z)}, {"cosh(z)", cosh(z)},
            {"tanh(z)", tanh(z)},   {"sech(z)", 1.0 / cosh(z)}, {"exp(z)", exp(z)},   {"log(z)", log(z)},
            {"log10(z)", log10(z)}, {"sqrt(z)", sqrt(z)},       {"z^w", pow(z, w)},   {"z^-3", pow(z, -3)},
            {"z/w", z / w},         {"sign(z)", z / abs(z)},    {"arg(z)", arg(z)},   {"z*conj(z)", norm(z)}};
        for (const auto& [text, value] : wanted)
            EXPECT_LT(abs(value_of(text, scope) - value), 1e-12 * abs(value)) << text << z;
    }
}

TEST(Formula, KnowsWhatIsRealByConstruction) {
    const Scope scope{{"psi", input(0, 1)[0]}, {"x", position_index(0)}};
    EXPECT_FALSE(Formula("x*abs2(psi) + real(psi)").lower(scope).complex);
    EXPECT_TRUE(Formula("conj(psi)*psi").lower(scope).complex);
    EXPECT_TRUE(std::isnan(value_of("sqrt(-1)").real()));
    EXPECT_EQ(value_of("sqrt(-4 + 0*i)"), Number(0, 2));
}

TEST(Formula, ErrorsGiveTheColumnAndAMend) {
    const std::map<std::string, std::string> messages{{"2 x", "operator is missing at column 3"},
                                                      {"(1 + 2", "`)` is missing"},
                                                      {"1 +", "value is missing"},
                                                      {"sqr(2)", "Did you mean `sqrt`"},
                                                      {"atan2(1)", "It takes 2"},
                                                      {"1,5", "decimals with a point"},
                                                      {"2 ² 3", "unexpected `²`"},
                                                      {"1 < 2 < 3", "do not chain"},
                                                      {"min(i, 1)", "complex value"},
                                                      {"gama", "Did you mean `gamma`"},
                                                      {"1e999", "float64"},
                                                      {"", "value is missing"},
                                                      {std::string(300, '('), "200 levels"},
                                                      {std::string(100'001, '1'), "100 kB"}};
    for (const auto& entry : messages) {
        EXPECT_THAT(refusal([&] { value_of(entry.first, {{"gamma", Real(1)}}); }), HasSubstr(entry.second));
    }
}

TEST(Formula, TheLongestSumIsNotTooDeep) {
    std::string text = "x";
    for (int k = 0; k < 24'000; ++k) text += k % 3 == 0 ? "-x/2" : "+x";
    const Real sum = Formula(text).lower({{"x", position_index(0)}}).value.re;
    EXPECT_EQ(survey(std::array{sum}, {3})[0].most, 2 * (1 + 16'000 - 4'000));
}

TEST(Formula, RandomTextIsUnderstoodOrRefused) {
    const std::vector<std::string> pieces{"x", "1", ".", "e",  "(",   ")", "+", "-", "*",   "/",
                                          "^", ",", " ", "if", "sin", "<", "=", "i", "\xC3"};
    std::mt19937 random(2);
    int understood = 0, refused = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        std::string text;
        for (auto count = random() % 8; count > 0; --count) text += pieces[random() % pieces.size()];
        try {
            std::ignore = Formula(text).lower({{"x", position_index(0)}});
            ++understood;
        } catch (const InputError&) {
            ++refused;
        }
    }
    EXPECT_GT(understood, 100);
    EXPECT_GT(refused, 100);
}

TEST(MatrixExponential, TurnsASpinOfAnySize) {
    // exp(-iθ Jx) takes the top state to cos(θ/2)^2j times itself, and is unitary.
    for (const std::size_t size : {2U, 3U, 5U, 8U}) {
        for (const double angle : {0.0, 1e-5, 0.3, 25.0}) {
            Matrix jx(size);
            for (std::size_t k = 1; k < size; ++k)
                jx(k, k - 1) = jx(k - 1, k) = std::sqrt(static_cast<double>(k * (size - k))) / 2;
            const Matrix turn = exp(Complex(0, -angle) * jx, angle * static_cast<double>(size));
            Vector top(size);
            top[0] = 1.0;
            EXPECT_NEAR(constant_of(turn(0, 0)).real(), std::pow(std::cos(angle / 2), size - 1), 1e-13)
                << size << " " << angle;
            EXPECT_NEAR(abs2(turn * top)->value, 1, 1e-13);
        }
    }
}

TEST(MatrixExponential, IsNotANumberFarBeyondTheNormThatWasPromised) {
    Matrix a(3);
    a(0, 1) = a(1, 0) = a(1, 2) = a(2, 1) = Complex(0, 100);
    EXPECT_TRUE(std::isnan(constant_of(exp(a, 1)(0, 0)).real()));
}

TEST(MatrixExponential, SurvivesStrongLossInOneOfTwoCoupledComponents) {
    Matrix a(2);
    a(0, 0) = -4000.0;
    a(0, 1) = a(1, 0) = Complex(0, 1);
    EXPECT_NEAR(constant_of(exp(a, 0)(1, 1)).real(), std::exp(-1.0 / 4000), 1e-6);
}

}  // namespace
}  // namespace orrery::test
