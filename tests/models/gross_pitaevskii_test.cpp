#include <fmt/format.h>

#include <numbers>

#include "app/project/examples.hpp"
#include "compute/choice.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Number = std::complex<double>;
using namespace std::complex_literals;
constexpr double pi = std::numbers::pi;

/// The largest difference between the last values of a dataset and `wanted(index)`.
double distance_of_last(const Array& values, std::size_t count, const std::function<Number(std::size_t)>& wanted) {
    double largest = 0;
    for (std::size_t j = 0; j < count; ++j) {
        const double distance = abs(values[values.size() - count + j] - wanted(j));
        largest = std::isnan(distance) ? HUGE_VAL : std::max(largest, distance);
    }
    return largest;
}

class ClosedForm : public OnEveryBackend {};

TEST_P(ClosedForm, ABrightSolitonKeepsItsShapeAndEnergy) {
    const Results r(
        project("points = [600]\nlengths = [40]\nnonlinearity = '-abs2(psi)'\ninitial = '2*sech(2*x)*exp(i*x)'\n"
                "duration = 0.5\ndt = 0.0025\nsaves = 2"));
    const Array x = r["x"];
    const auto soliton = [&](std::size_t j) {
        return 2 / std::cosh(2 * (x[j].real() - 0.5)) * std::exp(1i * (x[j] + 0.75));
    };
    EXPECT_LT(distance_of_last(r["field"], 600, soliton), 2e-4);
    EXPECT_NEAR(r.last("norm"), 4, by_precision(1e-11, 3e-4));
    EXPECT_NEAR(r.last("energy"), 2 - 8.0 / 3, by_precision(1e-7, 3e-4));
}

TEST_P(ClosedForm, ARotatingTrapHasTheGroundStateOfItsVortex) {
    const Results r(
        project("points = [32, 30]\nlengths = [13, 13]\npotential = '(x^2 + y^2)/2'\nrotation = 0.3\nnorm = 2\n"
                "initial = '(x + i*y)*exp(-(x^2 + y^2)/3)'\nstore = ['vortices']\n[[setup.stage]]\nkind = "
                "'ground'\ntolerance = 1e-5\nkeep_symmetry = true"));
    EXPECT_NEAR(r.last("chemical_potential"), 2 - 0.3, 1e-5);
    EXPECT_NEAR(r.last("angular_momentum"), 2, 1e-5);
    EXPECT_LT(distance_of_last(r["vortices"], 5, [](std::size_t k) { return std::array{1.0, 0.0, 0.0, 0.0, 1.0}[k]; }),
              1e-3);
}

ORRERY_INSTANTIATE(ClosedForm, "cpu", "cuda", "vulkan");

TEST(GrossPitaevskii, EachSchemeHasItsOrderWithLossAndAPump) {
    // dψ/dt = 1 − ψ³ for a real ψ is the only term. Its solution reaches 1/2 at this time.
    const double time = std::log(7) / 6 + (std::atan(2 / std::sqrt(3)) - pi / 6) / std::sqrt(3);
    for (const int order : {2, 4}) {
        const auto error = [&](int steps) {
            return Results(gp_project(fmt::format(
                               "points = [2]\nlengths = [1]\nnonlinearity = '-i*abs2(psi)'\npump = 1\nsaves = 1\n"
                               "order = {}\nduration = {}\ndt = {}",
                               order, time, time / steps)))
                       .last("field") -
                   0.5;
        };
        EXPECT_NEAR(std::log2(error(16) / error(32)), order, 0.15);
    }
}

TEST(GrossPitaevskii, ASpinTurnsUnderAMatrixInEitherTerm) {
    for (const char* key : {"dispersion", "potential", "nonlinearity"}) {
        const Results r(gp_project(fmt::format(
            "points = [4]\nlengths = [1]\ncomponents = 3\ninitial = [1, 0, 0]\nduration = 2\ndt = 0.5\nsaves = 1\n"
            "{} = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]",
            key)));
        const double c = std::pow(std::cos(std::numbers::sqrt2), 2), s = 1 - c;
        EXPECT_LT(distance_of_last(r["norm"], 3, [&](std::size_t k) { return std::array{c * c, 2 * c * s, s * s}[k]; }),
                  1e-12)
            << key;
    }
}

TEST(GrossPitaevskii, AStrongShortPulseInAMatrixKeepsTheNorm) {
    for (const char* pulse : {"8000*(t > 0.51)*(t < 0.55)", "2000*sin(16*pi*t)^2"}) {
        const Results r(gp_project(fmt::format(
            "points = [4]\nlengths = [1]\ncomponents = 3\ninitial = 1\nduration = 1\ndt = 0.001\nsaves = 1\n"
            "potential = [['{}', 1, 0], [1, 0, 1], [0, 1, 0]]\n"
            "observables.n = 'abs2(psi1) + abs2(psi2) + abs2(psi3)'",
            pulse)));
        EXPECT_NEAR(r.last("n"), 3, 1e-10) << pulse;
    }
}

TEST(GrossPitaevskii, AGroundStageConvergesInASaturableMedium) {
    const Results r(gp_project(
        "points = [128]\nlengths = [30]\ninitial = 'exp(-x^2/4)'\npotential = 'x^2/2'\nnorm = 100\n"
        "nonlinearity = '-20*abs2(psi)/(1 + abs2(psi))'\nstage = [{ kind = 'ground', max_iterations = 200 }]"));
    EXPECT_LT(r.last("residual"), 1e-9);
}

TEST(GrossPitaevskii, ImaginaryTimeNarrowsAGaussianAtTheKnownRate) {
    const Results r(
        gp_project("points = [96]\nlengths = [30]\npotential = 'x^2/2'\ninitial = 'exp(-x^2/6)'\nnorm = 1\nduration = "
                   "0.5\ndt = 0.002\n"
                   "saves = 1\nobservables.width = 'x^2*abs2(psi)'\n[[setup.stage]]\nkind = 'imaginary'"));
    EXPECT_NEAR(r.last("width"), 0.5 / std::tanh(0.5 + std::atanh(1.0 / 3)), 2e-6);
    EXPECT_EQ(r.last("time"), 0);
}

TEST(GrossPitaevskii, FramesOfAPlaneWaveIn3D) {
    const Results r(
        gp_project("points = [6, 5, 4]\nlengths = [3, 5, 2]\norigin = [1, 0, -4]\ninitial = '2*exp(2*pi*i*(x/3 - "
                   "2*y/5))'\nduration = 1\ndt = 1\n"
                   "saves = 1\ntrajectories = 3\nstore = ['column_density', 'momentum_density', 'g1', 'g2', "
                   "'mean_field', 'field']"));
    EXPECT_LT(distance_of_last(r["column_density"], 30, [](std::size_t) { return 8; }), 1e-12);
    const double peak = 4 * 30 * 30 / std::pow(2 * pi, 3);
    EXPECT_LT(distance_of_last(r["momentum_density"], 120,
                               [&](std::size_t j) { return j == (2 * 5 + 0) * 6 + 4 ? peak : 0; }),
              1e-11);
    const auto coherence = [](std::size_t j) {
        const std::size_t a = j / 6, b = j % 6;
        return std::polar(1.0, pi / 3 * static_cast<double>(6 + b - a));
    };
    EXPECT_LT(distance_of_last(r["g1"], 36, coherence), 1e-12);
    EXPECT_LT(distance_of_last(r["g2"], 36, [](std::size_t) { return 1; }), 1e-12);
    const Array mean = r["mean_field"];
    EXPECT_LT(distance_of_last(r["field"], 360, [&](std::size_t j) { return mean[120 + j % 120]; }), 1e-14);
}

TEST(GrossPitaevskii, NoiseBalancesLossAtHalfAQuantumAMode) {
    const Results r(
        gp_project("points = [6, 5]\nlengths = [2, 9]\ntrajectories = 2000\npotential = '-i/2'\nnoise = "
                   "'sqrt(1/2)'\nwigner = true\n"
                   "initial_noise = 'sqrt(1/2)'\nduration = 3\ndt = 0.05\nsaves = 1\nobservables.n = 'abs2(psi)'"));
    const double error = 0.5 * std::sqrt(30.0 / 2000);
    EXPECT_NEAR(r.last("n_error"), error, 0.1 * error);
    EXPECT_NEAR(r.last("norm"), 0, 5 * error);
}

constexpr const char* noisy_stages =
    "lengths = [9, 8]\npotential = '(x^2 + y^2)/2'\nnonlinearity = '3*abs2(psi)'\ninitial = 'exp(-x^2 - "
    "y^2)'\ninitial_noise = 0.05\n"
    "noise = 0.1\nduration = 0.1\ndt = 0.02\nsaves = 2\nstore = ['field', 'density', 'g2', 'vortices']\n"
    "stage = [{ kind = 'imaginary' }, { kind = 'ground', tolerance = 1e-2 }, {}]\n"
    "[compute]\naccept = ['resolution', 'edge']\n";

TEST(GrossPitaevskii, TheBitsDoNotDependOnThreadsOrOnTheNumberOfTrajectories) {
    const std::string setup = std::string("points = [96, 80]\n") + noisy_stages;
    const Results one(gp_project(setup, {"compute.threads=1", "setup.trajectories=3"}));
    const Results seven(gp_project(setup, {"compute.threads=7", "setup.trajectories=3"}));
    for (const Dataset& dataset : one.datasets())
        EXPECT_TRUE(one[dataset.name].bytes == seven[dataset.name].bytes) << dataset.name;

    const Array all = one["field"];
    const std::size_t points = 96UL * 80;
    EXPECT_EQ(distance_of_last(Results(gp_project(setup))["field"], points,
                               [&](std::size_t j) { return all[all.size() - 3 * points + j]; }),
              0);
    EXPECT_NE(Results(gp_project(setup, {"compute.seed=2"})).last("field"), all[all.size() - 2 * points - 1].real());
}

TEST(GrossPitaevskii, AnEnsembleTooLargeForTheDeviceRunsInBatchesWithTheSameResults) {
    const std::string setup = std::string("points = [8, 6]\ntrajectories = 7\n") + noisy_stages;
    const Project project = gp_project(setup, {"compute.backend=cuda"});
    const double for_one = project.problem->demand(Precision::float64).least_device_bytes;
    const Results whole(gp_project(setup)),
        batched(project, {.device_bytes = static_cast<std::size_t>(for_one) + 18'000});
    EXPECT_THAT(batched.notes(), HasSubstr("batches of 3"));
    for (const Dataset& dataset : whole.datasets())
        EXPECT_LT(deviation(batched[dataset.name], whole[dataset.name]).relative, 1e-6) << dataset.name;
}

TEST(GrossPitaevskii, AStepIsOneLaunchIn2DAndTheHostDoesNotWaitForIt) {
    const auto counted = [](int steps) {
        const Project project = gp_project(
            fmt::format("points = [8, 6]\nlengths = [8, 6]\nnonlinearity = 'abs2(psi)'\ninitial = 1\nsaves = 1\n"
                        "dt = 0.01\nduration = {}",
                        steps * 0.01),
            {"compute.backend=cuda"});
        std::pair<int, int> counts;
        char separator = 0;
        std::string word;
        std::istringstream(Results(project, {.verbose = true}).outcome.attributes.notes.back()) >> counts.first >>
            std::ws >> word >> counts.second >> separator;
        return counts;
    };
    const auto [launches, waits] = counted(2000);
    EXPECT_GT(launches, 2000);
    EXPECT_LT(launches, 2400);
    EXPECT_LT(waits, 400);
}

// From this rough start steps are halved, and the trajectories end their descents at different iterations.
TEST(GrossPitaevskii, StopsChangeNoBitOfAGroundStateOrOfImaginaryTime) {
    const std::string setup =
        "points = [12]\nlengths = [9]\ntrajectories = 3\npotential = 'x^2/2'\nnonlinearity = '40*abs2(psi)^2'\nnorm = "
        "1\n"
        "initial = 'exp(-x^2)'\ninitial_noise = 0.3\nduration = 0.002\ndt = 0.0005\nsaves = 1\n"
        "stage = [{ kind = 'imaginary' }, { kind = 'ground', tolerance = 1e-5 }]\n[compute]\naccept = ['resolution', "
        "'edge', 'step']";
    const Results on_cpu(gp_project(setup));
    for (const char* backend : {"compute.backend=cpu", "compute.backend=cuda"}) {
        EXPECT_GT(expect_same_bits_in_pieces(gp_project(setup, {backend})), 20);
        const Array residuals = Results(gp_project(setup, {backend}))["residual_history"];
        // The curvature is a finite difference, good to the square root of the rounding.
        for (std::size_t k = 0; k < 8; ++k)
            EXPECT_NEAR(residuals[k].real(), on_cpu["residual_history"][k].real(), 1e-6);
    }
}

TEST(GrossPitaevskii, TheExamplesShowWhatTheyPromise) {
    const auto run = [](const char* name) {
        return Project(std::string(find_example(name).text), name, {parse_override("compute.backend=cpu")});
    };
    const Results lattice(run("vortex-lattice"));
    EXPECT_NEAR(lattice["energy"][1].real(), 8.26, 0.02);
    EXPECT_NEAR(lattice["chemical_potential"][1].real(), 11.95, 0.1);
    EXPECT_NEAR(lattice["vortex_count"][2].real(), 30, 4);

    const Results solitons(run("soliton-collision"));
    const Array field = solitons["field"], x = solitons["x"];
    std::size_t peak = 0;
    for (std::size_t j = 0; j < 512; ++j)
        peak = abs(field[200 * 512UL + j]) > abs(field[200 * 512UL + peak]) ? j : peak;
    EXPECT_NEAR(x[peak].real(), 12.4, 0.1);

    const Results flow(run("polariton-flow"));
    EXPECT_NEAR(std::pow(distance_of_last(flow["field"], 192UL * 128, [](std::size_t) { return 0; }), 2), 1.56, 0.01);
    const Results ring(run("vortex-ring"));
    EXPECT_NEAR(ring.last("energy") / ring["energy"][1].real(), 1, 1e-4);
    for (const Results* results : {&lattice, &solitons, &flow})
        EXPECT_THAT(results->notes(), Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace orrery::test
