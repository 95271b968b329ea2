#include <fmt/format.h>

#include <cmath>

#include "compute/base/text.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using FilterAccuracy = OnEveryBackend;
using Numbers = std::vector<double>;

/// Expects the project to stop for that key, and to complete with the fix.
void expect_mended(const Project& project, const std::string& key) {
    const auto reason = reason_to_stop(project);
    ASSERT_TRUE(reason) << key;
    EXPECT_EQ(reason->place().key, key) << reason->what();
    const auto again = reason_to_stop(fixed(project, reason->fix()));
    EXPECT_EQ(again ? again->what() : "", std::string());
}

// Without noise, a = a₀ and b = b₀ / 8ᵏ. So smoothing is a regression, whose normal equations give the truth.
TEST_P(FilterAccuracy, TheSmootherNeedsNoInverseOfAPrediction) {
    constexpr int steps = 40;
    Numbers measured;
    double aa = 1, ab = 0, bb = 1, za = 0, zb = 0;
    for (int k = 0; k < steps; ++k) {
        const double decay = std::pow(8.0, -k), z = measured.emplace_back(2 + 3 * decay + std::sin(k * k));
        aa += 1;
        ab += decay;
        bb += decay * decay;
        za += z;
        zb += z * decay;
    }
    const double determinant = aa * bb - ab * ab;
    // The states are u = a + b and v = a − b, so that the prediction is singular in no axis.
    for (const char* method : {"ekf", "ukf"}) {
        const Results got(project(fmt::format(R"x(method = '{}'
smooth = true
measurements = {}
motion = {{ type = 'formula', state = ['u', 'v'], f = ['(9*u + 7*v)/16 + (u > 99)', '(7*u + 9*v)/16'], std = 0 }}
sensor = {{ type = 'linear', H = [1, 0], std = 1 }}
initial = {{ mean = [0, 0], covariance = [[2, 0], [0, 2]] }})x",
                                              method, listed(measured)),
                                  "filter"));
        const double tolerance = by_precision(1e-12, 2e-5);
        EXPECT_NEAR(got["smoothed_state"][0].real(), ((bb - ab) * za + (aa - ab) * zb) / determinant, tolerance);
        EXPECT_NEAR(got["smoothed_std"][0].real(), std::sqrt((aa + bb - 2 * ab) / determinant), tolerance);
    }
}

TEST_P(FilterAccuracy, AnExactConstraintThatIsKnownAlreadyAddsNothing) {
    const auto with = [](const char* measurements) {
        return project(fmt::format(R"(smooth = true
measurements = {}
motion = {{ type = 'linear', state = ['a', 'b'], F = [[0.9, 0.3], [0.1, 0.7]], Q = [[0.2, -0.2], [-0.2, 0.2]] }}
sensor = {{ type = 'linear', H = [[1, 1], [1, 0]], std = [0, 0.5] }}
initial = {{ mean = [0, 0], std = [1, 3] }})",
                                   measurements),
                       "filter");
    };
    const Results once(with("[[1, 0.3], [nan, 0.9], [nan, nan], [nan, 0.4]]")),
        always(with("[[1, 0.3], [1, 0.9], [1, nan], [1, 0.4]]"));
    EXPECT_NEAR(once["state"][6].real() + once["state"][7].real(), 1, 1e-5);
    for (const char* name : {"state", "std", "smoothed_state", "smoothed_std", "log_likelihood"})
        EXPECT_LT(deviation(always[name], once[name]).largest, by_precision(1e-12, 1e-5)) << name;
    EXPECT_THAT(reason_to_stop(with("[[1, 0.3], [1.1, 0.9]]")).value().cause(), HasSubstr("contradicted"));
}

TEST_P(FilterAccuracy, SigmaPointsOfAnAngleDoNotWrap) {
    for (const char* h : {"a + (b > 99)", "mod(a + pi, 2*pi) - pi", "atan2(sin(a), cos(a))", "atan2(1e-9*b, 1) + a"}) {
        const Results got(project(fmt::format(R"(method = 'ukf'
measurements = [2, 2]
motion = {{ type = 'formula', state = ['a', 'b'], angles = ['a'], f = ['{0}', 'b'], std = [3, 1] }}
sensor = {{ type = 'formula', h = ['{0}'], angles = ['z1'], std = 1 }}
initial = {{ mean = [0, 0], std = [3, 1] }})",
                                              h),
                                  "filter"));
        EXPECT_NEAR(got["state"][0].real(), 1.8, 1e-5) << h;
        EXPECT_NEAR(got["std"][2].real(), std::sqrt(9.9 / 10.9), 1e-5) << h;
    }
}

ORRERY_INSTANTIATE(FilterAccuracy, "baseline", "cuda", "vulkan");

TEST(FilterJacobians, OfAVelocityInPolarFormHaveTheirLimitAtRest) {
    const auto with = [](const char* speed) {
        return project_of("filter", fmt::format(R"(measurements = [0, 1, 2.1]
motion = {{ type = 'formula', state = ['x', 'u', 'v'], f = ['x + {}', 'u', 'v'], std = 0.1 }}
sensor = {{ type = 'linear', H = [1, 0, 0], std = 0.2 }}
initial = {{ mean = [0, 0, 0], std = 1 }})",
                                                speed));
    };
    EXPECT_LT(deviation(Results(with("hypot(u, v)*cos(atan2(v, u))"))["state"], Results(with("u"))["state"]).largest,
              1e-12);
}

const char* const level = R"(measurements = [41.2, 40.1, 41.9, 40.6]
motion = { type = 'linear', state = ['a'], F = 1, std = 0.05 }
sensor = { type = 'linear', H = 1, std = 1 }
initial = { mean = [0], std = 100 }
)";

TEST(FilterParticles, RiseUntilEnoughAreEffectiveOrStopTheRun) {
    const Results exact(project_of("filter", level));
    const Project open = project_of("filter", std::string(level) + "method = 'sir'");
    const Results got(open);
    EXPECT_THAT(got.notes(), HasSubstr("chose 16000 particles"));
    EXPECT_LT(deviation(got["state"], exact["state"]).largest, 0.25);
    EXPECT_THAT(got.outcome.problem->refinements().at(0).edits, ElementsAre(Edit{"setup.particles", "32000"}));
    EXPECT_TRUE(exact.outcome.problem->refinements().empty());

    expect_mended(project_of("filter", std::string(level) + "method = 'sir'\nparticles = 200"), "setup.particles");
}

TEST(FilterParticles, ThatAreChosenResumeToTheSameBits) {
    expect_same_bits_in_pieces(project_of("filter", R"(method = 'sir'
simulate = { trajectories = 2, steps = 300 }
motion = { type = 'linear', state = ['a'], F = 1, std = 0.5 }
sensor = { type = 'linear', H = 1, std = 1 }
initial = { mean = [0], std = 10 })"));
}

TEST(FilterParticles, ThatAreCopiesDoNotCountAsEffective) {
    const std::string constant = R"(method = 'bootstrap'
particles = 500
simulate = { steps = 200 }
motion = { type = 'linear', state = ['a', 'b'], F = [[0.8, 1], [0, 1]], std = [0.5, 0] }
sensor = { type = 'linear', H = [1, 0], std = 3 }
initial = { mean = [0, 0], std = 1 }
)";
    EXPECT_GT(std::ranges::min(
                  to_doubles(Results(project_of("filter", constant, {"compute.accept=['convergence']"}))["ess"])),
              20);
    expect_mended(project_of("filter", constant), "setup.particles");
    EXPECT_FALSE(reason_to_stop(project_of("filter", replace_all(constant, "[0.5, 0]", "[0.5, 0.1]"))));
}

TEST(FilterDigits, ThatAreTooFewStopTheRunWithAFix) {
    const std::string track = R"(simulate = { steps = 8 }
motion = { type = 'constant-velocity', noise_density = 0.01 }
sensor = { type = 'range-bearing', std = [0.1, 0.001] }
initial = { mean = [100, 1, 100, 1], std = 1 }
)";
    const auto in_float32 = [](const std::string& setup) {
        return project_of("filter", setup, {"compute.precision=float32"});
    };
    const std::string straight = replace_all(track, "'range-bearing', std = [0.1, 0.001]", "'position', std = 0.1");
    EXPECT_FALSE(reason_to_stop(in_float32(track + "method = 'ukf'")));
    expect_mended(in_float32(track + "method = 'ukf'\nalpha = 0.001"), "setup.alpha");
    expect_mended(in_float32(replace_all(straight, "[100, 1, 100", "[6e6, 1, 100")), "compute.precision");
    expect_mended(in_float32(replace_all(replace_all(level, "std = 0.05", "std = 0"), "std = 100", "std = 1e-20")),
                  "compute.precision");
    expect_mended(in_float32(replace_all(replace_all(straight, "std = 1 }", "std = 1e7 }"), "simulate = { steps = 8 }",
                                         "measurements = [[1, 1], [2, 2], [3, 3], [4, 4]]")),
                  "compute.precision");
}

TEST(FilterDigits, AreKeptWhereTheMotionIsFarNoisierThanTheSensor) {
    const Results got(
        project_of("filter", replace_all(replace_all(level, "std = 0.05", "std = 3e8"), "std = 100", "std = 1")));
    EXPECT_NEAR(got.last("std"), 1, 1e-9);
}

TEST(FilterAngles, ThatOnlyFitAsDegreesStopTheRun) {
    expect_mended(project_of("filter", R"(measurements = [[100, 45], [101, 45.4], [100, 46.1]]
motion = { type = 'constant-velocity', noise_density = 0.1 }
sensor = { type = 'range-bearing', std = [1, '0.01 rad'] }
initial = { velocity_std = 2 })"),
                  "setup.sensor.angle_unit");
}

TEST(FilterSimulations, ThatDivergeAreNotTakenForMissedDetections) {
    const Project project = project_of("filter", R"x(simulate = { steps = 50, detection_probability = 0.9 }
motion = { type = 'linear', state = ['a'], F = 0, std = 1 }
sensor = { type = 'formula', h = ['sqrt(a + 0.1)'], std = 100 }
initial = { mean = [1], std = 0.1 })x");
    EXPECT_THAT(reason_to_stop(project).value().cause(), HasSubstr("stopped being finite"));
}

}  // namespace
}  // namespace orrery::test
