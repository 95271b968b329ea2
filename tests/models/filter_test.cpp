#include <fmt/format.h>

#include <numbers>
#include <numeric>
#include <random>

#include "compute/base/text.hpp"
#include "models/estimation/algebra.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Filter = OnEveryBackend;
using Numbers = std::vector<double>;

const char* const walk = R"(motion = { type = 'linear', state = ['level'], F = 1, Q = '0.5*dt' }
sensor = { type = 'linear', H = 1, R = 2 }
initial = { mean = [1], std = 3 }
)";

/// That random walk by the textbook's recursions.
struct Walk {
    Walk(const Numbers& times, const Numbers& measured) {
        double x = 1, p = 9;
        for (std::size_t k = 0; k < times.size(); ++k) {
            p += k > 0 ? 0.5 * (times[k] - times[k - 1]) : 0;
            if (const double s = p + 2, innovation = measured[k] - x; !std::isnan(innovation)) {
                likelihood -= (innovation * innovation / s + std::log(2 * std::numbers::pi * s)) / 2;
                x += p / s * innovation;
                p *= 2 / s;
            }
            state.push_back(x);
            deviation.push_back(std::sqrt(p));
        }
        smoothed = state;
        for (std::size_t k = times.size() - 1; k-- > 0;) {
            const double variance = deviation[k] * deviation[k];
            smoothed[k] += variance / (variance + 0.5 * (times[k + 1] - times[k])) * (smoothed[k + 1] - state[k]);
        }
    }

    Numbers state, deviation, smoothed;
    double likelihood = 0;
};

/// Epoch seconds, uneven and sometimes equal, with gaps in the measurements.
std::pair<Numbers, Numbers> record_of(int steps) {
    Numbers times{1.7e9}, measured{2};
    for (int k = 1; k < steps; ++k) {
        times.push_back(times.back() + 0.25 * (k % 5));
        measured.push_back(k % 7 == 3 ? NAN : 3 * std::sin(0.1 * k) + std::cos(k * k));
    }
    return {times, measured};
}

double mean_of(const Array& values) {
    const Numbers all = to_doubles(values);
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
}

TEST_P(Filter, ALongWalkFollowsTheTextbookAndResumesToTheSameBits) {
    const auto [times, measured] = record_of(600);
    const Walk truth(times, measured);
    const Project smoothing = project(
        fmt::format("{}smooth = true\ntimes = {}\nmeasurements = {}", walk, listed(times), listed(measured)), "filter");
    const Results got(smoothing);
    EXPECT_LT(largest_error(got["state"], truth.state), by_precision(1e-13, 1e-5));
    EXPECT_LT(largest_error(got["std"], truth.deviation), by_precision(1e-13, 1e-5));
    EXPECT_LT(largest_error(got["smoothed_state"], truth.smoothed), by_precision(1e-13, 1e-5));
    EXPECT_NEAR(got.last("log_likelihood"), truth.likelihood, by_precision(1e-10, 1e-2));
    EXPECT_EQ(expect_same_bits_in_pieces(smoothing), 4);
}

TEST_P(Filter, EveryResamplerApproachesTheKalmanFilter) {
    const auto [times, measured] = record_of(12);
    const Walk truth(times, measured);
    for (const char* resampling : {"systematic", "stratified", "multinomial", "residual"}) {
        SCOPED_TRACE(resampling);
        const Results got(project(fmt::format("{}method = 'bootstrap'\nparticles = 20000\nstore = 'full'\nresampling = "
                                              "'{}'\ntimes = {}\nmeasurements = {}",
                                              walk, resampling, listed(times), listed(measured)),
                                  "filter"));
        EXPECT_LT(largest_error(got["state"], truth.state), 0.08);
        EXPECT_LT(largest_error(got["std"], truth.deviation), 0.06);
        EXPECT_NEAR(got.last("log_likelihood"), truth.likelihood, 0.1);
        EXPECT_EQ(mean_of(got["offspring"]), 1);
        Numbers expected = to_doubles(got["log_weights"]);
        for (double& weight : expected) weight = 20000 * std::exp(weight);
        const double worst = largest_error(got["offspring"], expected);
        EXPECT_EQ(worst < 1.01, resampling == std::string("systematic")) << worst;
    }
}

TEST_P(Filter, OneDivergedTrajectoryStopsTheRunOrIfAcceptedSpoilsNoOther) {
    for (const std::string method : {"ekf'\nsmooth = true", "sir'\nparticles = 300"}) {
        const auto run = [&](const char* second) {
            return project(fmt::format(R"(method = '{}
measurements = [[[1], [1.2], [1.1], [1]], [[1], [1.2], [1.1], [1]], [[2], [2], [2], [2]]]
inputs.u = [[1, 1, 1, 1], {}, [1, 1, 1, 1]]
motion = {{ type = 'formula', state = ['a'], f = ['a*sqrt(u + 0.001*sin(a))'], std = 0.1 }}
sensor = {{ type = 'linear', H = 1, std = 0.5 }}
initial = {{ mean = [1], std = 1 }})",
                                       method, second),
                           "filter");
        };
        const Project diverging = run("[1, 1, -1, 1]");
        EXPECT_THAT(reason_to_stop(diverging).value().cause(),
                    HasSubstr("trajectory 1 stopped being finite at step 2"));
        Project accepting = diverging;
        accepting.compute.accept = {Check::convergence};
        const Results sound(run("[1, 1, 1, 1]")), broken(accepting);
        EXPECT_THAT(to_doubles(broken["failed_step"]), ElementsAre(-1, 2, -1));
        EXPECT_THAT(broken.notes(), HasSubstr("1 of 3 trajectories"));
        Numbers states = to_doubles(sound["state"]), likelihoods = to_doubles(sound["log_likelihood"]);
        states[6] = states[7] = likelihoods[1] = NAN;
        EXPECT_EQ(largest_error(broken["state"], states), 0);
        EXPECT_EQ(largest_error(broken["log_likelihood"], likelihoods), 0);
    }
}

ORRERY_INSTANTIATE(Filter, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(FilterAlgebra, AJointRootIsTriangularAndHasTheSameSquareEvenIfSingular) {
    using estimation::RealMatrix;
    std::mt19937 random(5);
    const auto drawn = [&](std::size_t rows, std::size_t columns) {
        RealMatrix a = estimation::zeros(rows, columns);
        for (auto& row : a)
            std::ranges::generate(row, [&] { return random() % 2 == 0 ? 0 : std::normal_distribution()(random); });
        return a;
    };
    for (int trial = 0; trial < 100; ++trial) {
        const std::size_t m = 1 + random() % 4, n = 1 + random() % 5;
        const RealMatrix top = estimation::triangular_root(drawn(m, m)), side = drawn(m, n),
                         bottom = estimation::triangular_root(drawn(n, n));
        RealMatrix whole = estimation::hstack(top, side);
        std::ranges::copy(estimation::hstack(estimation::zeros(n, m), bottom), std::back_inserter(whole));
        const RealMatrix root = estimation::joint_root(top, side, bottom);
        for (std::size_t i = 0; i < m + n; ++i) {
            EXPECT_GE(root[i][i]->value, 0);
            for (std::size_t j = 0; j < m + n; ++j) {
                EXPECT_TRUE(j <= i || root[i][j].is(0));
                EXPECT_NEAR(estimation::dot(root[i], root[j])->value, estimation::dot(whole[i], whole[j])->value, 1e-12)
                    << trial;
            }
        }
    }
}

/// States that turn into each other, each measured with its neighbour.
std::string ring_of(std::size_t n, const std::string& bend) {
    std::string names, f, h;
    for (std::size_t k = 0; k < n; ++k) {
        names += fmt::format("'s{}',", k);
        f += fmt::format("'0.8*s{} + 0.3*s{}{}',", k, (k + 1) % n, bend);
        h += fmt::format("'s{} - 0.5*s{}{}',", k, (k + 3) % n, bend);
    }
    return fmt::format(
        "motion = {{ type = 'formula', state = [{}], f = [{}], std = 0.3 }}\nsensor = {{ type = 'formula', h = [{}], "
        "std = 0.5 }}\n"
        "initial = {{ mean = {}, std = 1 }}\nsimulate = {{ trajectories = 3, steps = 3 }}\n",
        names, f, h, listed(Numbers(n, 1)));
}

TEST(FilterMethods, AgreeOnALinearModelOf32StatesOnEveryBackend) {
    const Results covariance_form(project_of("filter", ring_of(32, "")));
    // The nonlinear term is 0 here, but forces the use of sigma points.
    for (const char* more : {"method = 'ukf'\nalpha = 0.7", "method = 'ckf'", "smooth = true",
                             "[compute]\nbackend = 'cuda'", "[compute]\nbackend = 'vulkan'"}) {
        const Results other(project_of("filter", ring_of(32, " + (s0 > 1e9)") + more));
        for (const char* name : {"state", "std", "nees", "final_covariance", "log_likelihood"})
            EXPECT_LT(deviation(other[name], covariance_form[name]).relative, 1e-11) << more << " " << name;
    }
}

const char* const radar = R"(dt = 2
motion = { type = 'coordinated-turn', noise_density = 0.3, turn_noise_density = 1e-6 }
sensor = { type = 'range-bearing', std = ['10 m', '0.1 deg'] }
initial = { mean = [-4000, 0, 300, -40, 0], std = [20, 2, 20, 2, 0.002] }
)";

TEST(FilterScores, ShowAConsistentFilterWhateverTheThreadsOrTheDeviceMemory) {
    Project study = project_of(
        "filter", std::string(radar) +
                      "smooth = true\nsimulate = { trajectories = 1500, steps = 20, detection_probability = 0.8 }");
    study.compute.threads = 3;
    const Results got(study);
    EXPECT_NEAR(mean_of(got["anees"]), 5, 0.2);
    EXPECT_NEAR(mean_of(got["anis"]), 2, 0.06);
    EXPECT_NEAR(got["anees_interval"][0].real(), 5 - 1.96 * std::sqrt(10.0 / 1500), 0.002);
    EXPECT_LT(mean_of(got["smoothed_rmse"]), 0.8 * mean_of(got["rmse"]));
    expect_same_bits_in_pieces(study);

    study.compute.backend = "vulkan";
    const Results in_chunks(study, {.device_bytes = 4'000'000});
    for (const char* name : {"anees", "smoothed_rmse", "state"})
        EXPECT_LT(deviation(in_chunks[name], got[name]).relative, 1e-9) << name;
}

TEST(FilterParticles, GoThroughSegmentsAndRaggedTablesAlikeOnEveryBackend) {
    Numbers labels, measured;
    for (int k = 0; k < 400; ++k) {
        labels.push_back(k % 4 == 0 ? 5 : 2);
        measured.push_back(std::sin(0.05 * k));
    }
    Project table = project_of(
        "filter", fmt::format("{}method = 'sir'\nparticles = 150\nstore = 'full'\ntrajectory = {}\nmeasurements = {}",
                              walk, listed(labels), listed(measured)));
    const Results got(table);
    EXPECT_EQ(got["final_state"][0], got["state"][99]);
    EXPECT_TRUE(std::isnan(got["state"][100].real()));
    double mean = 0;
    for (std::size_t k = 0; k < 150; ++k) mean += std::exp(got["log_weights"][k].real()) * got["particles"][k].real();
    EXPECT_NEAR(mean, got["final_state"][0].real(), 1e-12);
    EXPECT_GE(expect_same_bits_in_pieces(table), 1);
    table.compute.backend = "vulkan";
    const Results on_device(table);
    for (const char* name : {"state", "ess", "offspring", "log_likelihood"})
        EXPECT_LT(deviation(on_device[name], got[name]).relative, 1e-9) << name;
}

TEST(FilterInput, IsRefusedOrWarnedOfByKeyAndRow) {
    const std::string three = std::string(walk) + "measurements = [1, 2, 3]\n",
                      seen = std::string(radar) + "measurements = [[4000, 3], [4000, 3.1]]\n";
    const auto with = [](const std::string& setup, const char* part, const char* other) {
        return replace_all(setup, part, other);
    };
    const std::string started =
        with(seen, "mean = [-4000, 0, 300, -40, 0], std = [20, 2, 20, 2, 0.002]", "velocity_std = 5, turn_std = 1");
    expect_refusals("filter",
                    {{three + "times = [0, 2, 1]", "setup.times: row 3: the time decreases"},
                     {three + "times = [0, 1]", "2 steps here, and 3 in setup.measurements"},
                     {with(three, "2, 3]", "inf, 3]"), "row 2: a measurement is infinite"},
                     {three + "inputs.u = [1, nan, 1]", "setup.inputs.u: row 2"},
                     {with(three, "R = 2", "R = 'u'") + "inputs.u = [1, 1, -1]", "sensor.R: row 3"},
                     {with(three, "'0.5*dt'", "-1"), "motion.Q: the matrix is not symmetric and positive semidefinite"},
                     {with(three, "'level'", "'dt'"), "`dt` is taken"},
                     {with(three, "std = 3", "std = -1"), "initial.std"},
                     {with(three, "R = 2", "R = 0") + "method = 'sir'", "which a particle filter requires"},
                     {three + "particles = 10", "no effect where method"},
                     {three + "method = 'ukf'\nkappa = -1", "n + kappa"},
                     {three + "[parameters]\nt = 1", "parameters.t"},
                     {seen + "method = 'kf'", "needs a linear model"},
                     {with(seen, "'0.1 deg'", "'1 m'"), "wrong dimension"},
                     {with(seen, "std = ['10 m', '0.1 deg']", "R = [[1, 0.5], [0, 1]]"), "symmetric"},
                     {with(started, "[4000, 3]", "[nan, 3]"), "row 1: the first measurement is incomplete"},
                     {with(started, ", turn_std = 1", ""), "initial.turn_std"}});
    expect_notes("filter", {{with(three, "2, 3]", "20, -30]"), "raise Q or R"},
                            {with(three, "2, 3]", "20, 1]") + "gate_probability = 0.9", "rejected 33.3 %"},
                            {with(three, "'0.5*dt'", "0") + "method = 'sir'", "Q is 0"},
                            {with(seen, "[[4000, 3], [4000, 3.1]]", "[[4011, 9.35], [4006, 9.37]]"), "degrees"}});
    const Project lost = project_of("filter", with(three, "F = 1", "F = 1e200"), {"compute.accept=['convergence']"});
    EXPECT_THAT(run_project(lost, {}, {}).error, HasSubstr("1 of 1 trajectories"));
}

}  // namespace
}  // namespace orrery::test
