#include "compute/grid/grid.hpp"

#include <numbers>
#include <random>

#include "compute/device/device_grid.hpp"
#include "compute/grid/reduction.hpp"
#include "compute/random/philox.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;
constexpr double pi = std::numbers::pi;

class GridTest : public OnEveryBackend {
protected:
    static Field field_of(Grid& grid, const Numbers& values, std::size_t components = 1) {
        Field field = grid.field(components);
        grid.upload(field, 0,
                    rounded_to(grid.precision(), {reinterpret_cast<const double*>(values.data()), 2 * values.size()}));
        return field;
    }

    static Numbers values_of(Grid& grid, const Field& field) {
        const auto parts = widened_from(grid.precision(), grid.download(field, 0, grid.trajectories()));
        const auto* first = reinterpret_cast<const Number*>(parts.data());
        return {first, first + parts.size() / 2};
    }

    /// Exact in float32.
    Numbers random_numbers(std::size_t count) {
        std::normal_distribution<float> normal;
        Numbers values(count);
        for (Number& value : values) value = {normal(random), normal(random)};
        return values;
    }

    /// Checks some modes against the defining sum, and then the way back.
    void check_transform(const Shape& points, std::size_t trajectories, std::size_t components = 2) {
        SCOPED_TRACE(testing::PrintToString(points));
        Grid grid(target, points, trajectories);
        const std::size_t count = grid.point_count();
        const Numbers start = random_numbers(count * trajectories * components);
        const Field field = field_of(grid, start, components);
        grid.forward(field);
        const Numbers spectrum = values_of(grid, field);
        const double tolerance = by_precision(2e-14, 3e-6);
        for (int trial = 0; trial < 12; ++trial) {
            const std::size_t first = random() % (components * trajectories) * count;
            Shape mode;
            std::size_t place = 0;
            for (std::size_t axis = 0, stride = 1; axis < points.size(); stride *= points[axis++]) {
                place += stride * grid.place_of_mode(axis)[mode.emplace_back(random() % points[axis])];
            }
            Number sum;
            for (std::size_t j = 0; j < count; ++j) {
                double turns = 0;
                for (std::size_t axis = 0, rest = j; axis < points.size(); rest /= points[axis++]) {
                    turns += static_cast<double>(rest % points[axis] * mode[axis] % points[axis]) /
                             static_cast<double>(points[axis]);
                }
                sum += start[first + j] * std::polar(1.0, -2 * pi * turns);
            }
            ASSERT_LT(abs(spectrum[first + place] - sum), tolerance * std::sqrt(count));
        }
        grid.inverse(field);
        const Numbers back = values_of(grid, field);
        for (std::size_t j = 0; j < back.size(); ++j)
            ASSERT_LT(abs(back[j] / static_cast<double>(count) - start[j]), tolerance) << j;
    }

    std::mt19937 random{3};
};

TEST_P(GridTest, TransformsAreTheDefiningSum) {
    for (const Shape& points : std::vector<Shape>{{2}, {143}, {17, 6}, {5, 7, 16}, {4160}, {2053}})
        check_transform(points, 3);
    if (target.is_gpu()) return;  // Each length costs a device a compilation.
    for (std::size_t length = 2; length <= 130; ++length) check_transform({length}, 1 + length % 19);
    for (int trial = 0; trial < 40; ++trial)
        check_transform({2 + random() % 40, 2 + random() % 40, 2 + random() % 6}, 1 + random() % 2);
    for (const Shape& points : std::vector<Shape>{{512}, {1024, 3}, {3, 2048}, {16384}, {1009 * 8UL}})
        check_transform(points, 1);
}

TEST_P(GridTest, LinesWithButterfliesOf16AreTheDefiningSum) {
    // The first two are large enough to keep their outer stages in registers.
    check_transform({2048}, 50, 1);
    check_transform({2, 4096}, 13, 1);
    check_transform({768}, 2);
}

TEST_P(GridTest, LargeTablesHaveTheAccuracyOfFloat64) {
    constexpr std::size_t nx = 300, ny = 220;
    Grid grid(target, {nx, ny}, 1);
    const Real x = position_index(0) / 7, y = position_index(1) / 3;
    const Field field = grid.field(2);
    grid.assign(field, grid.compile(Vector{cis(100 * x * y), less(x * x + y * y, 25)}), {});
    Grid reference({}, {nx, ny}, 1);
    const Field wall = reference.field(1);
    reference.assign(wall, reference.compile(Vector{less(x * x + y * y, 25)}), {});
    const Numbers found = values_of(grid, field), inside = values_of(reference, wall);
    for (std::size_t j = 0; j < nx * ny; ++j) {
        const std::size_t product = j % nx * (j / nx);
        ASSERT_LT(abs(found[j] - std::polar(1.0, 100 * static_cast<double>(product) / 21)), by_precision(3e-10, 1e-7))
            << j;
        ASSERT_EQ(found[nx * ny + j], inside[j]) << j;
    }
}

// Enough rounds for a GPU to replay them, each with a uniform of its own.
TEST_P(GridTest, VariablesCarrySumsFromStepToStepWithoutTheHost) {
    constexpr std::size_t points = 8, trajectories = 3, rounds = 90;
    Grid grid(target, {points}, trajectories);
    const Field field = field_of(grid, Numbers(points * trajectories));
    VariableList list;
    const Real gain = list.add(), tiny = list.add();
    Reduction sums;
    sums.sum("", {input(0, 1)[0].re}).add_variables(list);
    VariableUpdate update;
    update.set(gain, gain + less(sums.variable(""), 1000));
    update.set(tiny, tiny + 0x1p-40);
    update.report(sums.variable(""));
    const Variables variables = grid.variables(list.size(), {0, 1, 0, 5, 1, 0, 9, 1, 0});
    const Pointwise grown = grid.compile(Vector{input(0, 1)[0] + Complex(gain + uniform(0))});
    for (std::size_t round = 0; round < rounds; ++round) {
        grid.update(field, grown, {{static_cast<double>(round)}, variables});
        sums.run_into(grid, {field}, {.per_trajectory = variables});
        update.run(grid, variables);
    }
    const std::vector<double> start{0, 5, 9};
    grid.wait(variables);
    const auto reports = grid.take_collected();
    ASSERT_EQ(reports.size(), rounds);
    for (std::size_t m = 0; m < trajectories; ++m) {
        double wanted_gain = start[m], sum = 0;
        for (std::size_t round = 0; round < rounds; ++round) {
            sum += points * (wanted_gain + static_cast<double>(round));
            wanted_gain += sum < 1000 ? 1 : 0;
            ASSERT_EQ(reports[round][m], sum) << round;
        }
        EXPECT_THAT(std::vector(&variables->values[3 * m], &variables->values[3 * m + 2]),
                    ElementsAre(wanted_gain, 1 + rounds * 0x1p-40));
    }
}

TEST_P(GridTest, ManySumsOverManyWorkgroupsMatchPlainLoops) {
    constexpr std::size_t outputs = 19, sums = 17;
    Grid grid(target, {191, 173}, 2);
    const std::size_t count = grid.point_count();
    const Numbers values = random_numbers(2 * count);
    std::vector<Real> graphs;
    for (std::size_t k = 0; k < outputs; ++k) graphs.push_back(std::ldexp(1, static_cast<int>(k)) * input(0, 1)[0].re);
    const Pointwise f = grid.compile(graphs);
    const Field field = field_of(grid, values);
    const auto totals = grid.reduce(f, sums, {field});
    EXPECT_EQ(grid.reduce(f, sums, {field}), totals);
    for (std::size_t m = 0; m < 2; ++m) {
        double sum = 0, largest = -HUGE_VAL;
        for (const Number& value : std::span(values).subspan(m * count, count)) {
            sum += value.real();
            largest = std::max(largest, value.real());
        }
        for (std::size_t k = 0; k < outputs; ++k)
            EXPECT_NEAR(std::ldexp(totals[m * outputs + k], -static_cast<int>(k)), k < sums ? sum : largest, 1e-9) << k;
    }
}

TEST_P(GridTest, AFilterBetweenTransformsShiftsTheField) {
    const Shape points{24, 1024};
    Grid grid(target, points, 1);
    const Numbers start = random_numbers(grid.point_count());
    const Field field = field_of(grid, start);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto n = static_cast<double>(points[axis]);
        grid.forward(field, axis);
        grid.update(field, grid.compile(Complex(1 / n) * cis(2 * pi * mode_index(axis) / n) * input(0, 1)));
        grid.inverse(field, axis);
    }
    const Numbers shifted = values_of(grid, field);
    for (std::size_t j = 0; j < shifted.size(); ++j) {
        ASSERT_LT(abs(shifted[j] - start[(j / 24 + 1) % 1024 * 24 + (j + 1) % 24]), by_precision(1e-14, 3e-6));
    }
}

TEST_P(GridTest, ComponentsCanBeExchangedInPlace) {
    Grid grid(target, {37}, 1);
    const Numbers start = random_numbers(74);
    const Field field = field_of(grid, start, 2);
    const Vector v = input(0, 2);
    grid.update(field, grid.compile(Vector{v[1], v[0] * v[1]}));
    const Numbers got = values_of(grid, field);
    for (std::size_t j = 0; j < 37; ++j) {
        EXPECT_EQ(got[j], start[37 + j]);
        EXPECT_LT(abs(got[37 + j] - start[j] * start[37 + j]), by_precision(1e-14, 2e-6));
    }
}

TEST_P(GridTest, ConstantsMayLieOutsideTheRangeOfFloat32) {
    Grid grid(target, {2}, 1);
    const Field field = field_of(grid, {{2, 3}, {2, 3}});
    const Complex v = input(0, 1)[0];
    grid.update(field, grid.compile(Vector{{1e-51 * v.re, min(v.im, 1e300)}}));
    EXPECT_THAT(values_of(grid, field), testing::Each(Number(by_precision(2e-51, 0), 3)));
}

TEST_P(GridTest, SineAndCosineAreRightForAnglesOfAnySize) {
    Numbers angles;
    for (int exponent = 0; exponent < by_precision(1024, 128); ++exponent) {
        const double angle = std::ldexp(std::uniform_real_distribution(1.0, 1.99)(random), exponent);
        angles.emplace_back(precision() == Precision::float32 ? static_cast<float>(angle) : angle);
        angles.push_back(-angles.back());
    }
    Grid grid(target, {angles.size()}, 1);
    const Field field = field_of(grid, angles);
    grid.update(field, grid.compile(Vector{cis(input(0, 1)[0].re)}));
    const Numbers found = values_of(grid, field);
    for (std::size_t k = 0; k < angles.size(); ++k)
        ASSERT_LT(abs(found[k] - std::polar(1.0, angles[k].real())), 3 * epsilon(precision())) << angles[k];
}

TEST_P(GridTest, ATransformMayFollowOneOfItsOwnKind) {
    Grid grid(target, {64, 24}, 1);
    const Numbers start = random_numbers(grid.point_count());
    const Field field = field_of(grid, start);
    for (int k = 0; k < 2; ++k) grid.forward(field, 0);
    for (int k = 0; k < 2; ++k) grid.inverse(field, 0);
    const Numbers found = values_of(grid, field);
    for (std::size_t k = 0; k < start.size(); ++k)
        ASSERT_LT(abs(found[k] / 4096.0 - start[k]), 30 * epsilon(precision())) << k;
}

TEST_P(GridTest, SumsAndMaximaMatchPlainLoops) {
    for (const Shape& points : std::vector<Shape>{{45}, {13, 11, 9}}) {
        constexpr std::size_t trajectories = 19;
        Grid grid(target, points, trajectories);
        const std::size_t count = grid.point_count(), plane = points.size() == 3 ? 13 * 11 : count;
        const Numbers values = random_numbers(count * trajectories);
        const Field field = field_of(grid, values);
        const Complex v = input(0, 1)[0];
        std::vector<double> weights;
        for (std::size_t m = 0; m < trajectories; ++m) weights.push_back(std::ldexp(1, static_cast<int>(m)));
        const Call call{{2}, grid.variables(1, weights)};
        const auto totals =
            grid.reduce(grid.compile(std::array{v.re * per_trajectory(0), -abs(v.im) * uniform(0)}), 1, {field}, call);
        TrajectorySums sums;
        grid.add_trajectories(grid.compile(std::array{v.im}), {field}, trajectories - 2, points.size() == 3, sums);
        const auto columns = target.is_cpu() ? sums.on_host : download_wide(*sums.stream, *sums.on_device, plane);

        std::vector<double> wanted_columns(plane);
        for (std::size_t m = 0; m < trajectories; ++m) {
            double sum = 0, largest = -HUGE_VAL;
            for (std::size_t j = 0; j < count; ++j) {
                sum += values[m * count + j].real();
                largest = std::max(largest, -2 * std::abs(values[m * count + j].imag()));
                if (m < trajectories - 2) wanted_columns[j % plane] += values[m * count + j].imag();
            }
            EXPECT_NEAR(totals[2 * m] / weights[m], sum, 1e-11);
            EXPECT_EQ(totals[2 * m + 1], largest);
        }
        EXPECT_THAT(columns, testing::Pointwise(testing::DoubleNear(1e-11), wanted_columns));
    }
}

// The words that Random123 1.14 gives.
TEST(Philox, GivesTheWordsOfItsAuthors) {
    EXPECT_THAT(philox::words_for<std::uint32_t>({1, 2, 3, 0xFFFFFFFF}, {5, 0xFFFFFFFE}, 7),
                ElementsAre(0xAFD5E4F7U, 0x295E3FC4U, 0xABC9F7B2U, 0x8867E635U));
    EXPECT_THAT(philox::wide_words({1, 2, 3, UINT64_MAX}, {5, UINT64_MAX - 1}),
                ElementsAre(0xF85D764ACAB59781U, 0xA37C7AEE9D9AB0A0U, 0x517C4AD3F0EDABA1U, 0x26388F97BABC646EU));
}

/// The draw as the manual defines it, with the exact transform.
Number defined_draw(std::uint64_t seed, std::uint64_t draw, std::size_t trajectory, std::size_t component,
                    std::size_t point) {
    const auto word = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    const auto words = philox::words_for<std::uint32_t>(
        {word(point / 2), word(trajectory), word(draw), word((draw >> 32U) * 256 + component)},
        {word(seed), word(seed >> 32U)}, 7);
    const std::uint32_t first = words[2 * (point % 2)], second = words[2 * (point % 2) + 1];
    const double radius = std::sqrt(-std::log((static_cast<float>(first >> 1U) + 0.5F) * 0x1p-31));
    const Number value =
        std::polar(radius, static_cast<std::int32_t>(second | 3U) * 0x1p-33 * pi) * ((second & 1U) != 0 ? -1.0 : 1.0);
    return (second & 2U) != 0 ? Number(value.imag(), value.real()) : value;
}

TEST_P(GridTest, DrawsAreThoseThatTheManualDefinesAlongEveryAxis) {
    target.seed = 0x7654'3210'FEDC'BA98;
    const Call call{.draw = 0x301'0000'0005, .first_trajectory = 70};
    for (const Shape& points : std::vector<Shape>{{75}, {70, 3}, {5, 4, 3}}) {
        Grid grid(target, points, 18), reference({.seed = target.seed}, points, 18);
        const Field field = grid.field(2), same = reference.field(2);
        const Vector draws{noise(0), noise(1)};
        reference.assign(same, reference.compile(draws), {}, call);
        const Numbers wanted = values_of(reference, same);
        for (std::size_t j = 0, count = grid.point_count(); j < wanted.size(); ++j) {
            ASSERT_LT(
                abs(wanted[j] - defined_draw(target.seed, call.draw, 70 + j / count / 2, j / count % 2, j % count)),
                1e-5)
                << j;
        }
        for (std::size_t axis = 0; axis < points.size(); ++axis) {
            grid.forward(field, axis);  // The draws then join a pass along this axis.
            grid.update(field, grid.compile(draws), call);
            EXPECT_EQ(values_of(grid, field), wanted) << "axis " << axis;
        }
    }
}

ORRERY_INSTANTIATE(GridTest, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(Draws, HaveTheMomentsOfIndependentNormals) {
    Grid grid({.seed = 5}, {1000, 1000}, 4);
    const Field next = grid.field(1);
    grid.assign(next, grid.compile(Vector{noise(0)}), {}, {.draw = 1});
    const Complex a = noise(0), b = noise(1), later = input(0, 1)[0];
    const std::array centred{a.re,
                             a.im,
                             abs2(a) - 1,
                             (a * a).re,
                             (a * a).im,
                             (abs2(a) * abs2(a) - 2) / 4,
                             (a * a * a * a).re / 3,
                             dot(a, b),
                             dot(a, later),
                             (abs2(a) - 1) * (abs2(later) - 1)};
    for (const double sum : grid.reduce(grid.compile(centred), centred.size(), {next}))
        EXPECT_LT(std::abs(sum), 5500);  // Five deviations.
}

}  // namespace
}  // namespace orrery::test
