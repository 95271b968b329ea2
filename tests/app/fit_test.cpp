#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "app/run/plan.hpp"
#include "app/study/fit/least_squares.hpp"
#include "app/study/fit/resampling.hpp"
#include "compute/base/text.hpp"
#include "tests/support/studies.hpp"

namespace orrery::test {
namespace {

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

int runs_made(const Results& fit) {
    return std::stoi(fit.notes().substr(fit.notes().find("runs made: ") + 11));
}

/// A model with no discretisation: `evaluated` is this formula of t and the parameters a and b, at 60 times up to 6.
/// The target is `truth` with a seeded scatter of 0.03.
Project formula_fit(const std::string& formula, const std::function<double(double)>& truth, const std::string& study) {
    std::vector<std::string> values;
    Numbers times, target;
    for (int j = 0; j < 60; ++j) {
        times.push_back(j / 10.0);
        values.push_back("'" + replace_all(formula, "T", fmt::format("{}", times.back())) + "'");
        target.push_back(truth(times.back()) + 0.042 * std::sin(j * j));
    }
    return {
        project_text(
            "step-functions",
            fmt::format("matrix = 'none'\nevaluate_at = {0}\nfunctions = [{{ times = {0}, values = [[{1}]] }}]\n"
                        "[parameters]\na = 1\nb = 1\n[study]\nkind = 'fit'\ndataset = 'evaluated'\ntarget = {2}\n{3}",
                        listed(times), joined(values), listed(target), study)),
        "p.orrery"};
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
    const Results given(study_of(fit + "sigma = 2")), belied(study_of(fit + "sigma = 0.1")), scaled(study_of(fit)),
        weighted(study_of(fit + "sigma = [1, 1, 1e-6]"));
    // The norm, 8 a², has the slope 32 at a = 2.
    EXPECT_NEAR(given.last("fit_values"), 2, 1e-9);
    EXPECT_NEAR(given.last("fit_errors"), 2.0 / 32 / std::sqrt(2), 1e-9);
    EXPECT_NEAR(given.last("fit_reduced_chi2"), 0.5, 1e-9);
    EXPECT_NEAR(belied.last("fit_reduced_chi2"), 200, 1e-6);
    EXPECT_NEAR(belied.last("fit_errors"), 1.0 / 32, 1e-9);
    EXPECT_THAT(belied.notes(), HasSubstr("warning: the reduced chi-square is 200"));
    EXPECT_THAT(given.notes(), Not(HasSubstr("chi-square")));
    EXPECT_NEAR(scaled.last("fit_errors"), 1.0 / 32, 1e-9);
    EXPECT_NEAR(weighted.last("norm"), 33, 1e-8);
    EXPECT_TRUE(std::ranges::is_sorted(to_doubles(given["fit_cost"]), std::greater()));
    EXPECT_THAT(given.notes(), HasSubstr("the fit converged"));
    EXPECT_THAT(Results(study_of(fit, {"study.vary.0.max=1.5"})).notes(),
                HasSubstr("parameters.a has stopped at a bound"));
}

TEST(Fit, HandlesGainBackgroundBlurAndDecibels) {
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
        EXPECT_LT(largest_error(fit["fit_model"], to_doubles(fit["fit_target"])), 1e-3);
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
    EXPECT_LT(runs_made(resumed), runs_made(unbroken) - 8);
}

TEST(Fit, FindsTheGlobalMinimumFromAnyStart) {
    for (const double truth : {0.9, 4.3, 11.7}) {
        for (const char* sigma : {"sigma = 0.03", "sigma = 3", ""}) {
            const Results fit(formula_fit(
                "b*cos(a*T)", [&](double t) { return 0.8 * std::cos(truth * t); },
                fmt::format("{}\nvary = [{{ key = 'parameters.a', start = 7, min = 0.5, max = 14 }}, {{ key = "
                            "'parameters.b', min = 0 }}]",
                            sigma)));
            EXPECT_LT(largest_error(fit["fit_values"], {truth, 0.8}), 0.02) << truth << " " << sigma;
            EXPECT_TRUE(std::ranges::is_sorted(to_doubles(fit["fit_cost"]), std::greater()));
        }
    }
    const Results narrow(formula_fit(
        "exp(-100*(T - a)^2)", [](double t) { return 5 * std::exp(-100 * std::pow(t - 4.72, 2)); },
        "scale = 'free'\nvary = [{ key = 'parameters.a', min = 0, max = 60 }]"));
    EXPECT_NEAR(narrow.last("fit_values"), 4.72, 0.01);
}

TEST(Fit, StopsSearchingWithinSigmaAndWarnsOfAnEquallyGoodMinimum) {
    const auto truth = [](double t) { return std::cos(1.1 * t); };
    const Results near(
        formula_fit("cos(a*T)", truth, "sigma = 0.03\nvary = [{ key = 'parameters.a', min = -2, max = 2 }]")),
        strict(formula_fit("cos(a*T)", truth, "sigma = 0.01\nvary = [{ key = 'parameters.a', min = -2, max = 2 }]"));
    EXPECT_LT(runs_made(near), 25);
    EXPECT_NEAR(near.last("fit_reduced_chi2"), 1, 0.3);
    EXPECT_NEAR(strict.last("fit_values"), 1.1, 0.01);
    EXPECT_THAT(strict.notes(), HasSubstr("about as well by parameters.a = -1.1"));
}

TEST(Fit, ResumesDuringMultiStartToTheSameBitsAtAnyThreadCount) {
    const Folder folder;
    Project project = formula_fit(
        "cos(a*T)", [](double t) { return std::cos(4.3 * t); }, "vary = [{ key = 'parameters.a', min = 0, max = 9 }]");
    struct Stopper : Watcher {
        std::atomic<bool> stop = false;
        void progress(const Progress& progress) override { stop = stop || progress.activity == "start 2"; }
    } stopper;
    project.compute.threads = 3;
    EXPECT_EQ(run_project(project, {.output = folder / "r.h5", .stop = &stopper.stop}, {&stopper}).attributes.status,
              "interrupted");
    const Results resumed(project, {.output = folder / "r.h5", .resume = true});
    project.compute.threads = 1;
    const Results unbroken(project, {.output = folder / "whole.h5"});
    expect_same_datasets(folder / "r.h5", folder / "whole.h5");
    EXPECT_LT(runs_made(resumed), runs_made(unbroken) - 32);
}

TEST(Fit, PassesOnTheKeyAndTheFixOfRunsThatFailACheck) {
    const auto beyond_float32 = [](int start) {
        return project_of(
            "step-functions",
            fmt::format("functions = [{{ table = [[0, 0, '10^a'], [0, 1, 0], [1, 0, 0]] }}]\n[parameters]\na = {}\n"
                        "[study]\nkind = 'fit'\ndataset = 'norm'\nindex = [0]\ntarget = [420]\nresidual = 'dB'\n"
                        "vary = [{{ key = 'parameters.a' }}]\n[compute]\nprecision = 'float32'",
                        start));
    };
    for (const int start : {37, 40}) {  // On its way, and in its first run.
        const Project project = beyond_float32(start);
        const auto reason = reason_to_stop(project);
        ASSERT_TRUE(reason) << start;
        EXPECT_EQ(reason->place().key, "compute.precision");
        EXPECT_NEAR(Results(fixed(project, reason->fix())).last("fit_values"), 42, 1e-6);
        const Results accepting(fixed(project, {{"compute.accept", "['precision']"}}));
        EXPECT_THAT(accepting.outcome.attributes.accepted, testing::ElementsAre(HasSubstr("1e+42")));
    }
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
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\nsigma = [1, 0, 1]", "value number 2 is 0"},
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\ntarget_axis = [1, 2]",
         "study.target_axis: this has the shape (2)"},
        {vary + "dataset = 'norm'\ntarget = [1, 2, 3]\nresolution = 1", "requires `target_axis`"},
        {vary + "dataset = 'norm'\ntarget = [1, nan, nan]\nscale = 'free'", "cannot determine 2 unknowns"},
        {"kind = 'fit'\nvary = [{ key = 'setup.saves' }]", "not a continuous number"},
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
