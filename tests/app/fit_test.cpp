#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "app/run/plan.hpp"
#include "app/study/least_squares.hpp"
#include "app/study/resampling.hpp"
#include "tests/support/studies.hpp"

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

/// A coherent state, whose centre is `start` cos(omega t), against a curve at those times.
Project sloshing(const Numbers& times, const Numbers& target, const std::string& more) {
    return {gp_text(fmt::format(R"toml(points = [64]
lengths = [16]
potential = "omega^2*x^2/2"
initial = "exp(-(x - start)^2/2)"
norm = 1
duration = 4
dt = 0.004
saves = 100
observables.centre = "x*abs2(psi)"
[parameters]
omega = 1.15
start = 1
[study]
kind = "fit"
dataset = "centre"
against = "time"
target_axis = {}
target = {}
{})toml",
                                listed(times), listed(target), more)),
            "p.orrery"};
}

Numbers mapped(Numbers numbers, const std::function<double(double)>& f) {
    std::ranges::transform(numbers, numbers.begin(), f);
    return numbers;
}

Numbers some_times() {
    return {2.2, 0.9, 1.3, 3.1, 1.7, 2.6, 1.1, 2.9, 1.9, 2.4};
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

TEST(LeastSquares, GivesTheCovarianceOfALineInAnyUnitsAndNoneWhereThereIsNone) {
    const auto line = [](const Numbers& p) {
        return mapped({0, 1, 2, 3}, [&](double x) { return p[0] + 1e15 * p[1] * x - x * x; });
    };
    const Minimum found = minimise(problem_of({{1}, {.start = 1e-15, .size = 1e-15}, {1}}, line));
    EXPECT_NEAR(found.values[0], -1, 1e-8);
    EXPECT_NEAR(found.values[1], 3e-15, 1e-23);
    EXPECT_NEAR(found.covariance[0], 0.7, 1e-8);
    EXPECT_NEAR(found.covariance[1], -0.3e-15, 1e-23);
    EXPECT_NEAR(found.covariance[4], 0.2e-30, 1e-38);
    EXPECT_EQ(found.covariance[8], HUGE_VAL);
}

TEST(LeastSquares, StepsBackFromWhereThereAreNoResiduals) {
    const auto root = [](const Numbers& p) { return p[0] > 0.3 ? Numbers{std::log(p[0] / 0.4)} : Numbers(); };
    EXPECT_NEAR(minimise(problem_of({{.start = 9, .size = 9}}, root)).values[0], 0.4, 1e-9);
}

TEST(SampledCurve, BlursAGaussianToTheRootSumOfSquares) {
    Numbers x;
    for (int k = 400; k >= -400; --k) x.push_back(std::sinh(k / 130.0));
    const SampledCurve curve(x, mapped(x, [](double at) { return std::exp(-at * at / 2); }));
    for (const double sigma : {0.0, 1e-3, 1.5}) {
        const double variance = 1 + sigma * sigma;
        EXPECT_NEAR(curve.at(0.7, sigma * std::sqrt(8 * std::numbers::ln2)),
                    std::exp(-0.49 / (2 * variance)) / std::sqrt(variance), 1e-8);
    }
}

TEST(Fit, ErrorsFollowSigmaOrElseTheResidual) {
    const std::string fit =
        "kind = 'fit'\ndataset = 'norm'\ntarget = [31, nan, 33]\nvary = [{ key = 'parameters.a' }]\n";
    const Results given(study_of(fit + "sigma = 0.5")), scaled(study_of(fit)),
        weighted(study_of(fit + "sigma = [1, 1, 1e-6]"));
    // The norm, 8 a², has the slope 32 at a = 2.
    EXPECT_NEAR(given.last("fit_values"), 2, 1e-9);
    EXPECT_NEAR(given.last("fit_errors"), 0.5 / 32 / std::sqrt(2), 1e-9);
    EXPECT_NEAR(given.last("fit_cost"), 8, 1e-9);
    EXPECT_NEAR(scaled.last("fit_errors"), 1.0 / 32, 1e-9);
    EXPECT_NEAR(weighted.last("norm"), 33, 1e-8);
    EXPECT_TRUE(std::ranges::is_sorted(plane_of(given["fit_cost"]), std::greater()));
    EXPECT_THAT(given.notes(), HasSubstr("the fit converged"));
    EXPECT_THAT(Results(study_of(fit, {"study.vary.0.max=1.5"})).notes(),
                HasSubstr("parameters.a has stopped at a bound"));
}

TEST(Fit, SeesThroughGainBackgroundBlurAndDecibels) {
    const double sigma = 0.3 / std::sqrt(8 * std::numbers::ln2);
    const auto counts = [&](double t) { return 40 * std::cos(1.3 * t) * std::exp(-std::pow(1.3 * sigma, 2) / 2) + 70; };
    const std::string keys =
        "scale = 'free'\noffset = 'free'\nresolution = 0.3\nrange = [1, 3]\nvary = [{ key = 'parameters.omega', min = "
        "0.5 }]\n";
    Numbers target = mapped(some_times(), counts);
    target[1] = target[3] = 1000;  // Outside the range.
    for (const Project& project :
         {sloshing(some_times(), target, keys),
          sloshing(some_times(), mapped(target, [](double count) { return 10 * std::log10(count); }),
                   keys + "residual = 'dB'")}) {
        const Results fit(project);
        EXPECT_NEAR(fit.last("fit_values"), 1.3, 1e-4);
        EXPECT_NEAR(fit.last("fit_scale"), 40, 1e-2);
        EXPECT_NEAR(fit.last("fit_offset"), 70, 1e-2);
        EXPECT_LT(largest_error(fit["fit_model"], plane_of(fit["fit_target"])), 1e-3);
    }
}

TEST(Fit, ResumesToTheSameBits) {
    const Folder folder;
    const Project project =
        sloshing(some_times(), mapped(some_times(), [](double t) { return 1.5 * std::cos(1.3 * t); }),
                 "vary = [{ key = 'parameters.omega' }, { key = 'parameters.start' }]");
    struct Stopper : Watcher {
        std::atomic<bool> stop = false;
        void progress(const Progress& progress) override { stop = stop || progress.activity.starts_with("step 2"); }
    } stopper;
    EXPECT_EQ(run_project(project, {.output = folder / "r.h5", .stop = &stopper.stop}, {&stopper}).attributes.status,
              "interrupted");
    const Results resumed(project, {.output = folder / "r.h5", .resume = true}),
        unbroken(project, {.output = folder / "whole.h5"});
    expect_same_datasets(folder / "r.h5", folder / "whole.h5");
    const auto runs_made = [](const Results& fit) {
        return std::stoi(fit.notes().substr(fit.notes().find("runs made: ") + 11));
    };
    EXPECT_LT(runs_made(resumed), runs_made(unbroken) - 8);
}

TEST(Fit, WhatCannotWorkIsRefusedByName) {
    const std::string vary = "kind = 'fit'\nvary = [{ key = 'parameters.a' }]\n";
    const Messages cases{
        {vary + "dataset = 'norm'\ntarget = [1, 2]",
         "study.target: the target has the shape (2), and `norm` has (3, 1)"},
        {vary + "dataset = 'field'\ntarget = [1, 2]", "`field` is complex"},
        {vary + "dataset = 'norms'\ntarget = [1, 2]", "Did you mean `norm`?"},
        {vary + "dataset = 'norm'\nindex = [3]\ntarget = [1]", "no entry 3"},
        {vary + "dataset = 'norm'", "study.target: this key is missing"},
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\nsigma = [1, 0, 1]", "its value number 2 is 0"},
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\ntarget_axis = [1, 2]",
         "study.target_axis: this has the shape (2)"},
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\nresolution = 1", "without `target_axis`"},
        {vary + "dataset = 'norm'\ntarget = [1, nan, nan]\nscale = 'free'", "cannot determine 2 unknowns"},
        {"kind = 'fit'\nvary = [{ key = 'setup.saves' }]", "vary smoothly"},
        {"kind = 'fit'\nvary = [{ key = 'parameters.b' }]", "no key `parameters.b`"},
        {"kind = 'fit'\nvary = [{ key = 'parameters.a', min = 2 }]", "lies outside"},
        {"kind = 'fit'", "nothing to vary"}};
    for (const auto& entry : cases)
        EXPECT_THAT(refusal([&] { const Plan plan(study_of(entry.first)); }), HasSubstr(entry.second));

    const Project beyond(
        project_text("pulse", R"(pulse = { shape = 'sech', wavelength = '1550 nm', fwhm = '1 ps', energy = '1 pJ' }
element = [{ kind = 'gap', length = '1 m' }]
[study]
kind = 'fit'
dataset = 'exit_spectrum'
against = 'wavelength'
target = [1, 2, 1]
target_axis = [1549, 1550, 1551]
vary = [{ key = 'setup.pulse.fwhm' }])"),
        "p.orrery");
    EXPECT_THAT(refusal([&] { const Plan plan(beyond); }),
                AllOf(HasSubstr("outside `wavelength`"), HasSubstr("`units`")));
}

}  // namespace
}  // namespace orrery::test
