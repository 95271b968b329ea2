#include "app/study/fit/least_squares.hpp"

#include <bit>
#include <random>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

LeastSquares problem_of(std::vector<Unknown> unknowns, const std::function<Numbers(const Numbers&)>& residuals) {
    return {.unknowns = std::move(unknowns),
            .residuals =
                [residuals](std::vector<Numbers> guesses) {
                    std::ranges::transform(guesses, guesses.begin(), residuals);
                    return guesses;
                },
            .improved = [](const Numbers&, double) {}};
}

TEST(LeastSquares, FindsRosenbrocksValleyAndStaysWithinAnyBounds) {
    std::mt19937 random(9);
    std::uniform_real_distribution<double> uniform(0.2, 2);
    for (int trial = 0; trial < 40; ++trial) {
        const double most = uniform(random);
        const Unknown x{trial % 4 == 0 ? -1 : -0.5, trial % 2 == 0 ? -1 : -HUGE_VAL, most},
            y{1, trial % 3 == 0 ? -3 : -HUGE_VAL};
        const Minimum found = minimise(problem_of({x, y}, [&](const Numbers& p) {
            EXPECT_TRUE(p[0] >= x.least && p[0] <= x.most && p[1] >= y.least);
            return Numbers{10 * (p[1] - p[0] * p[0]), 1 - p[0]};
        }));
        EXPECT_NEAR(found.values[0], std::min(most, 1.0), 1e-5) << trial;
        EXPECT_NEAR(found.values[1], std::pow(std::min(most, 1.0), 2), 1e-4) << trial;
        EXPECT_TRUE(found.has_converged) << trial;
    }
}

TEST(LeastSquares, LeavesABoundThatItHasTouchedOnItsWay) {
    for (const double inside : {1e-3, 0.3}) {
        const auto minimum = [&](const Numbers& p) {
            return Numbers{10 * (p[0] - inside + (p[1] - 1)), std::atan(p[1] - 1)};
        };
        const Minimum found = minimise(problem_of({{0, 0, 1}, {6}}, minimum));
        EXPECT_NEAR(found.values[0], inside, 1e-7);
        EXPECT_TRUE(found.has_converged);
    }
}

TEST(LeastSquares, GivesTheCovarianceOfALineInAnyUnitsAndNoneWhereThereIsNone) {
    const auto line = [](const Numbers& p) {
        Numbers residuals;
        for (const double x : {0, 1, 2, 3}) residuals.push_back(p[0] + 1e15 * p[1] * x - x * x);
        return residuals;
    };
    const Minimum found = minimise(problem_of({{1}, {.start = 1e-15, .size = 1e-15}, {1}}, line));
    EXPECT_NEAR(found.values[0], -1, 1e-8);
    EXPECT_NEAR(found.values[1], 3e-15, 1e-23);
    EXPECT_NEAR(found.covariance[0], 0.7, 1e-8);
    EXPECT_NEAR(found.covariance[1], -0.3e-15, 1e-23);
    EXPECT_NEAR(found.covariance[4], 0.2e-30, 1e-38);
    EXPECT_EQ(found.covariance[8], HUGE_VAL);
}

TEST(LeastSquares, StepsBackFromGuessesWhereTheModelFails) {
    const auto root = [](const Numbers& p) { return p[0] > 0.3 ? Numbers{std::log(p[0] / 0.4)} : Numbers(); };
    EXPECT_NEAR(minimise(problem_of({{.start = 9, .size = 9}}, root)).values[0], 0.4, 1e-9);
}

TEST(LeastSquares, HasNotConvergedBeforeAnObstacleOrOutOfSteps) {
    const Minimum blocked = minimise(
        problem_of({{1}}, [](const Numbers& p) { return p[0] < 2 ? Numbers{p[0] - 3, p[0] - 3.1} : Numbers(); }));
    EXPECT_FALSE(blocked.has_converged);
    EXPECT_GE(blocked.obstacle.at(0), 2);

    LeastSquares hasty =
        problem_of({{-1}, {1}}, [](const Numbers& p) { return Numbers{10 * (p[1] - p[0] * p[0]), 1 - p[0]}; });
    hasty.max_steps = 3;
    EXPECT_FALSE(minimise(hasty).has_converged);

    // At the bottom of a fold the Gauss-Newton step predicts a large gain, but achieves none.
    EXPECT_TRUE(minimise(problem_of({{1}}, [](const Numbers& p) {
                    return Numbers{p[0] * p[0] + 1, p[0] * p[0] + 1};
                })).has_converged);
}

TEST(LeastSquares, FindsValuesAndErrorsOfAModelThatIsSmoothOnlyToItsTolerance) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const auto decay = [seed](const Numbers& p, double roughness) {
            std::mt19937_64 random(seed ^ std::bit_cast<std::uint64_t>(p[0]) ^ 3 * std::bit_cast<std::uint64_t>(p[1]));
            std::uniform_real_distribution<double> noise(-roughness, roughness);
            Numbers residuals;
            for (int j = 0; j < 30; ++j) {
                const double t = j / 10.0, measured = 2 * std::exp(-0.7 * t) + 0.02 * std::sin(j * j);
                residuals.push_back(p[0] * std::exp(-p[1] * t) * (1 + noise(random)) - measured);
            }
            return residuals;
        };
        const Minimum smooth = minimise(problem_of({{1}, {2}}, [&](const Numbers& p) { return decay(p, 0); })),
                      rough = minimise(problem_of({{1}, {2}}, [&](const Numbers& p) { return decay(p, 3e-4); }));
        EXPECT_TRUE(rough.has_converged) << seed;
        for (const std::size_t k : {0, 1}) {
            const double error = std::sqrt(smooth.covariance[3 * k] * smooth.cost / 28);
            EXPECT_NEAR(rough.values[k], smooth.values[k], 0.3 * error) << seed;
            EXPECT_NEAR(rough.covariance[3 * k] / smooth.covariance[3 * k], 1, 0.05) << seed;
        }
    }
}

}  // namespace
}  // namespace orrery::test
