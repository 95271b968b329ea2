#include <cmath>
#include <random>

#include "compute/batch/program.hpp"
#include "compute/cpu/elementwise.hpp"
#include "compute/formula/derivative.hpp"
#include "compute/formula/formula.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using batch::Reals, batch::ColumnBuffer;
using Batch = OnEveryBackend;

/// Continuous operations that keep their values near 1, on earlier values from far back, so that registers run out.
Reals random_graph(Reals values, std::size_t steps, std::mt19937& random) {
    const std::size_t leaves = values.size();
    const auto any = [&] { return values[random() % values.size()]; };
    for (std::size_t step = 0; step < steps; ++step) {
        const Real a = any(), b = any(), c = any();
        const std::array choices{0.4 * (a * b - c),
                                 0.4 * (c - a * b),
                                 min(a, b),
                                 max(a, -b),
                                 a / (1 + b * b),
                                 sqrt(0.1 + 0.5 * abs(a)),
                                 select(less(a, b), a, b),
                                 sin(a) * cos(b),
                                 exp(-(a * a)),
                                 0.5 * atan2(a, 1 + abs(b)),
                                 a + floor(0.01 * b + 0.5)};
        values.push_back(choices[random() % choices.size()]);
    }
    Reals outputs{values[1], values[0]};
    for (Real sum; outputs.size() < leaves; outputs.push_back(std::exchange(sum, 0))) {
        for (std::size_t k = outputs.size(); k < values.size(); k += leaves) sum = sum + values[k];
    }
    return outputs;
}

TEST_P(Batch, RoutinesOfAnyLengthOverwriteWhatTheyRead) {
    constexpr std::size_t columns = 9, items = 301;
    std::mt19937 random(7);
    // The longest is more than any device compiles, and lavapipe takes it in several launches.
    for (const std::size_t steps : {0U, 150U, 9000U}) {
        const Reals outputs = random_graph(batch::cells(0, {0, columns}), steps, random);
        std::vector<std::vector<double>> planes(columns);
        const ColumnBuffer sheet(target, {items}, columns + 2);
        for (std::size_t c = 0; c < columns; ++c) {
            for (std::size_t k = 0; k < items; ++k)
                planes[c].push_back(std::uniform_real_distribution(-1.0, 1.0)(random));
            sheet.put({c + 2, 1}, 0, items, planes[c].data(), 1);
        }
        batch::Routine routine;
        routine.set(0, {0, columns}, outputs);
        sheet.send();
        batch::compile(routine, target)->run({items}, {{&sheet, 2}});
        sheet.fetch();
        const auto wanted = cpu::evaluate_elementwise(outputs, planes, items);
        double worst = 0;
        for (std::size_t at = 0; at < columns * items; ++at)
            worst += std::abs(sheet.at(at % items, 2 + at / items) - wanted[at / items][at % items]) /
                     (1 + std::abs(wanted[at / items][at % items]));
        EXPECT_LT(worst / (columns * items), by_precision(1e-13, 3e-5)) << steps;
    }
}

TEST_P(Batch, GroupsShareValuesAndTotalsAndDrawsAreTheSameEverywhere) {
    const batch::Extent extent{batch::Program::members_a_thread + 1027, 3};
    batch::Routine routine;
    const Reals draws = batch::normals(3, 3);
    const Real value = draws[0] + batch::cell(1, 0, batch::Reach::group);
    routine.set(0, {0, 2}, {value, draws[2]});
    routine.add_up(1, {1, 3}, {value, draws[1] * draws[1], draws[0] * draws[2]});
    routine.find_greatest(1, {4, 1}, {value});
    const auto run = [&](const Target& where) {
        const ColumnBuffer members(where, extent, 2), groups(where, {extent.groups}, 5);
        groups.put({0, 1}, 0, 3, std::array{-50.0, 0.0, 7.0}.data(), 1);
        groups.send();
        batch::compile(routine, where)->run(extent, {{&members}, {&groups}}, {1, 2, 3, 4});
        members.fetch();
        groups.fetch();
        return std::pair{members, groups};
    };
    const auto [members, groups] = run(target);
    const ColumnBuffer reference = run({.seed = target.seed}).first;
    const auto count = static_cast<double>(extent.members);
    for (std::size_t group = 0; group < extent.groups; ++group) {
        double sum = 0, greatest = -HUGE_VAL, worst = 0;
        for (std::size_t k = 0; k < extent.members; ++k) {
            sum += members.at(members.item(group, k), 0);
            greatest = std::max(greatest, members.at(members.item(group, k), 0));
            worst = std::max(
                worst, std::abs(members.at(members.item(group, k), 1) - reference.at(reference.item(group, k), 1)));
        }
        EXPECT_LE(worst, by_precision(0, 1e-6));
        EXPECT_NEAR(groups.at(group, 1) / count, sum / count, by_precision(1e-12, 1e-5));
        EXPECT_NEAR(sum / count, groups.at(group, 0), 0.05);
        EXPECT_NEAR(groups.at(group, 2) / count, 1, 0.06);
        EXPECT_NEAR(groups.at(group, 3) / count, 0, 0.05);
        EXPECT_EQ(groups.at(group, 4), greatest);
    }
}

ORRERY_INSTANTIATE(Batch, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(Angles, AreWithinTwoUnitsInTheLastPlace) {
    std::mt19937 random(1);
    std::vector<std::vector<double>> planes{{0, -0.0, 0, 1, HUGE_VAL, HUGE_VAL, -1, 1e308},
                                            {0, -1, -0.0, 1, HUGE_VAL, 1, -HUGE_VAL, 1.7e308}};
    for (int k = 0; k < 40'000; ++k) planes[k % 2].push_back(std::normal_distribution()(random));
    const auto angles =
        cpu::evaluate_elementwise(std::array{atan2(batch::cell(0, 0), batch::cell(0, 1))}, planes, planes[0].size())[0];
    for (std::size_t k = 0; k < angles.size(); ++k) {
        const double wanted = std::atan2(planes[0][k] + 0.0, planes[1][k] + 0.0);
        ASSERT_NEAR(angles[k], wanted, 0x1p-51 * std::abs(wanted)) << planes[0][k] << ", " << planes[1][k];
    }
}

TEST(Derivatives, AgreeWithDifferencesForEveryFunction) {
    const Real x = batch::cell(0, 0);
    for (const char* text :
         {"x^3/(1 + x) - x^-2", "sin(x)*cos(2*x) + tan(x)", "asin(x) + 2*acos(x) + atan(x)", "atan2(x, 1 - x^2)",
          "sinh(x) + cosh(x)*tanh(x) + sech(x)", "exp(x)*log(x) + log10(x) + sqrt(x)",
          "abs(x - 0.5) + sign(x) + floor(x)", "min(x, 0.5) + max(x^2, 0.3)", "if(x < 0.5, x^2, 3*x) + (x > 2)",
          "hypot(x, 2*x) + erf(x) + mod(7*x, 2)", "x^x + 2^x + x^1.5",
          "abs2((x + i)*exp(i*x)*(1 + i*x)) + real(exp(i*x)^3) + arg(x + i)"}) {
        const Real value = Formula(text).lower({{"x", x}}).value.re;
        constexpr double step = 1e-6;
        for (const double at : {0.3, 0.7}) {
            const auto found = cpu::evaluate_elementwise(std::array{value, derivatives({&value, 1}, x)[0]},
                                                         {{at - step, at, at + step}}, 3);
            EXPECT_NEAR(found[1][1], (found[0][2] - found[0][0]) / (2 * step), 1e-6) << text;
        }
    }
}

}  // namespace
}  // namespace orrery::test
