#include <cmath>
#include <numeric>
#include <random>
#include <unordered_map>

#include "compute/batch/program.hpp"
#include "compute/cpu/elementwise.hpp"
#include "compute/formula/derivative.hpp"
#include "compute/formula/formula.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using batch::Reals, batch::ColumnBuffer;
using Batch = OnEveryBackend;
using Planes = std::vector<std::vector<double>>;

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
                                 a + floor(0.01 * b + 0.5),
                                 0.5 * (tanh(a) + operation(Op::erf, {b})),
                                 0.3 * log(1 + hypot(a, b)),
                                 0.3 * sinh(cos(a)),
                                 operation(Op::power, {1 + abs2(Complex(a, b)), -1.5}),
                                 0.3 * (Complex(a, b) * Complex(c, 0.5)).im,
                                 0.3 * (Complex(a, b) * Complex(c, 0.5)).re,
                                 select(less_equal(a, b), b, a) * select(equal(c, 0), 1, cos(c))};
        values.push_back(choices[random() % choices.size()]);
    }
    Reals outputs{values[1], values[0]};
    for (Real sum; outputs.size() < leaves; outputs.push_back(std::exchange(sum, 0))) {
        for (std::size_t k = outputs.size(); k < values.size(); k += leaves) sum = sum + values[k];
    }
    return outputs;
}

/// The worst error of `got`, relative to 1 + the value, against the graph's own nodes in float64. NaN counts as
/// infinite.
double worst_error(const Reals& outputs, const Planes& inputs, const Planes& got) {
    const std::size_t items = inputs[0].size();
    std::unordered_map<std::uint64_t, std::vector<double>> values;
    for (const Real& node : in_order(outputs)) {
        std::vector<double> own =
            node->op == Op::input ? inputs[batch::column_of(node->slot)] : std::vector(items, node->value);
        std::array<const double*, 4> in{own.data(), own.data(), own.data(), own.data()};
        for (std::size_t k = 0; k < node->arguments.size(); ++k) in[k] = values.at(node->arguments[k]->id).data();
        for (std::size_t j = 0; j < items && !node->arguments.empty(); ++j)
            own[j] = compute(node->op, std::array{in[0][j], in[1][j], in[2][j], in[3][j]});
        values[node->id] = std::move(own);
    }
    double worst = 0;
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        const std::vector<double>& wanted = values.at(outputs[k]->id);
        for (std::size_t j = 0; j < items; ++j) {
            const double error = std::abs(got[k][j] - wanted[j]) / (1 + std::abs(wanted[j]));
            worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
        }
    }
    return worst;
}

Planes random_planes(std::size_t count, std::size_t items, std::mt19937& random) {
    Planes planes(count, std::vector<double>(items));
    for (auto& plane : planes) {
        for (double& value : plane) value = std::uniform_real_distribution(-1.0F, 1.0F)(random);
    }
    return planes;
}

TEST_P(Batch, RoutinesOfAnyLengthOverwriteWhatTheyRead) {
    constexpr std::size_t columns = 9, items = 301;
    std::mt19937 random(7);
    // The longest is more than any device compiles, and lavapipe takes it in several launches.
    for (const std::size_t steps : {0U, 150U, 7000U}) {
        const Reals outputs = random_graph(batch::cells(0, {0, columns}), steps, random);
        batch::Routine routine;
        routine.set(0, {0, columns}, outputs);
        const Planes inputs = random_planes(columns, items, random);
        const auto run = [&](const char* jit) {
            const Variable setting("ORRERY_JIT", jit);
            const ColumnBuffer buffer(target, {items}, columns + 2);
            for (std::size_t c = 0; c < columns; ++c) buffer.put({c + 2, 1}, 0, items, inputs[c].data(), 1);
            buffer.send();
            batch::compile(routine, target)->run({items}, {{&buffer, 2}});
            buffer.fetch();
            Planes got = inputs;
            for (std::size_t c = 0; c < columns; ++c) buffer.get({c + 2, 1}, 0, items, got[c].data(), 1);
            return got;
        };
        const Planes got = run("1");
        EXPECT_LT(worst_error(outputs, inputs, got), 100 * epsilon(precision())) << steps;
        EXPECT_TRUE(backend() != "cpu" || got == run("0")) << "the interpreter differs from the JIT at " << steps;
    }
}

// Every output needs every product, so more values are live than a GPU's thread has registers for.
TEST_P(Batch, AWideRoutineCarriesItsValuesThroughManyStepsInEitherDirection) {
    constexpr std::size_t columns = 200, items = 45, steps = 3;
    const Reals state = batch::cells(0, {0, columns});
    Reals products, outputs;
    Real total;
    for (std::size_t c = 0; c < columns; ++c)
        total = total + products.emplace_back(state[c] * state[(7 * c + 1) % columns]);
    for (const Real& product : products) outputs.push_back(0.5 * product + 0.01 * total + batch::cell(1, 0));
    batch::Routine routine;
    routine.set(0, {0, columns}, outputs);
    const batch::Compiled program = batch::compile(routine, target);

    std::mt19937 random(3);
    for (const bool backwards : {false, true}) {
        Planes wanted = random_planes(columns, items, random);
        const Planes drive = random_planes(steps, items, random);
        const ColumnBuffer values(target, {items}, columns), given(target, {items}, steps);
        for (std::size_t c = 0; c < columns; ++c) values.upload({c, 1}, items, wanted[c].data(), 1);
        for (std::size_t step = 0; step < steps; ++step) given.upload({step, 1}, items, drive[step].data(), 1);
        program->run_steps({steps, backwards}, {items}, std::array<batch::Port, 2>{{{&values}, {&given, 0, 1}}}, {});

        std::vector<double> got(items * columns), own(columns);
        values.download({0, columns}, items, got.data(), columns);
        for (std::size_t j = 0; j < items; ++j) {
            for (std::size_t turn = 0; turn < steps; ++turn) {
                for (std::size_t c = 0; c < columns; ++c) own[c] = wanted[c][j] * wanted[(7 * c + 1) % columns][j];
                const double shift =
                    0.01 * std::reduce(own.begin(), own.end()) + drive[backwards ? steps - 1 - turn : turn][j];
                for (std::size_t c = 0; c < columns; ++c) wanted[c][j] = 0.5 * own[c] + shift;
            }
            for (std::size_t c = 0; c < columns; ++c)
                ASSERT_NEAR(got[j * columns + c], wanted[c][j],
                            1e3 * epsilon(precision()) * (1 + std::abs(wanted[c][j])));
        }
    }
}

TEST(BlockPrograms, MayHaveMorePointersThanTheProcessorHasRegisters) {
    std::mt19937 random(11);
    const Reals outputs = random_graph(batch::cells(0, {0, 20}), 100, random);
    const Planes inputs = random_planes(20, 66'000, random);  // Enough points for the JIT.
    const auto run = [&](const char* jit) {
        const Variable setting("ORRERY_JIT", jit);
        return cpu::evaluate_elementwise(outputs, inputs, inputs[0].size());
    };
    const Planes got = run("1");
    EXPECT_LT(worst_error(outputs, inputs, got), 100 * epsilon(Precision::float64));
    EXPECT_TRUE(got == run("0"));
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
        double sum = 0, greatest = -HUGE_VAL;
        for (std::size_t k = 0; k < extent.members; ++k) {
            sum += members.at(members.item(group, k), 0);
            greatest = std::max(greatest, members.at(members.item(group, k), 0));
            const double error = members.at(members.item(group, k), 1) - reference.at(reference.item(group, k), 1);
            ASSERT_LE(std::abs(error), by_precision(0, 1e-6));
        }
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
