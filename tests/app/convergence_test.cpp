#include "app/run/convergence.hpp"

#include <nlohmann/json.hpp>

#include "app/run/result_change.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// Two frames of f(x) on these places, each with its own phase.
struct Sampled : MemoryResult {
    Sampled(const std::vector<double>& places, double width, double phase) {
        begin({{"x", ElementType::float64, {places.size()}},
               {"f", ElementType::complex128, {2, places.size()}, {"", "x"}}});
        std::vector<std::complex<double>> values;
        for (const double turn : {phase, 2 * phase}) {
            for (const double x : places) values.push_back(std::polar(std::exp(-x * x / (width * width)), turn + x));
        }
        write(datasets()[0], 0, std::as_bytes(std::span(places)));
        write(datasets()[1], 0, std::as_bytes(std::span(values)));
        commit(datasets()[0], places.size());
        commit(datasets()[1], 2);
    }
};

std::vector<double> places(int count, double first, double spacing) {
    std::vector<double> all(static_cast<std::size_t>(count));
    for (int j = 0; double& place : all) place = first + spacing * j++;
    return all;
}

TEST(RelativeChange, IgnoresTheGridAndAGlobalPhase) {
    const Sampled coarse(places(32, -4, 0.25), 1, 0);
    const auto change = [&](const Sampled& fine) {
        return relative_change(coarse.datasets()[1], coarse, fine).value();
    };
    EXPECT_LT(change({places(64, -4, 0.125), 1, 1}), 1e-14);
    EXPECT_LT(change({places(64, -8, 0.25), 1, 2}), 1e-14);
    EXPECT_LT(change({places(70, 4.3, -0.123), 1, 0}), 1e-5);
    // From the overlap of two Gaussians.
    EXPECT_NEAR(change({places(64, -4, 0.125), 1.1, 1}), std::sqrt((2.1 - 2.2 * std::sqrt(2 / 2.21)) / 1.1), 1e-9);
}

constexpr const char* breather =
    "points = [512]\nlengths = [32]\nnonlinearity = '-abs2(psi)'\ninitial = '2*sech(x)'\nduration = 1\nsaves = 2\n";

TEST(Converge, FindsEachSettingThatIsTooCoarse) {
    for (const auto& [key, changes] : std::map<std::string, std::vector<std::string>>{
             {"setup.dt", {"setup.dt=0.04", "compute.accept=['step', 'resolution']"}},
             {"setup.points", {"setup.points=96", "compute.accept=resolution"}},
             {"setup.lengths", {"setup.lengths=6", "setup.points=128", "compute.accept=['edge', 'resolution']"}}}) {
        const Convergence found = check_convergence(gp_project(breather, changes), {});
        EXPECT_FALSE(found.passes(0.01)) << key;
        EXPECT_THAT(found.verdict(0.01), HasSubstr("`" + key + "` limits the accuracy"));
    }
}

TEST(Converge, PassesASoundProjectAndTriesFloat64) {
    const Convergence found = check_convergence(gp_project(breather, {"compute.precision=float32"}), {});
    EXPECT_TRUE(found.passes(0.01)) << found.verdict(0.01);
    ASSERT_EQ(found.runs.size(), 4);
    EXPECT_EQ(found.runs.back().refinement.name, "float64");
    EXPECT_GT(found.runs.back().changes.at("field"), 1e-9);
    EXPECT_THAT(found.datasets, AllOf(Contains("norm"), Not(Contains("x"))));
}

TEST(Converge, OnTheCommandLine) {
    const Folder folder;
    const std::string file = folder.write("p.orrery", gp_text(breather));
    EXPECT_THAT(said({"converge", file}, 0), AllOf(HasSubstr("twice the points"), HasSubstr("Converged to 1 %")));
    EXPECT_THAT(said({"converge", file, "--tolerance", "1e-12"}, 1),
                AllOf(HasSubstr("Not converged"), HasSubstr("Try: --set")));
    EXPECT_THAT(said({"converge", file, "--dataset", "norn"}, 2), HasSubstr("`norm`"));
    Child child({"converge", file, "--dataset", "norm", "--tolerance", "1e-9", "--json"});
    EXPECT_EQ(child.wait(), 0) << child.output();
    EXPECT_EQ(nlohmann::json::parse(child.output())["refinements"][0]["changes"].size(), 1);
    EXPECT_FALSE(fs::exists(folder / "p.h5"));
}

TEST(Converge, SaysWhereThereIsNothingToRefine) {
    EXPECT_THAT(refusal([] { check_convergence(project_of("assignment", "costs = [[1, 2], [2, 1]]"), {}); }),
                HasSubstr("nothing in this project is discretised"));
}

}  // namespace
}  // namespace orrery::test
