#include "compute/base/text.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// Lines 4 to 7 of a project; what a test adds starts on line 8.
constexpr const char* line_grid = "points = [16]\nlengths = [8]\nduration = 0.1\ndt = 0.01\n";

struct BadInput {
    std::string added, place, words;
};

TEST(GrossPitaevskiiInput, EachBadInputNamesFileLineKeyAndMendAndWritesNothing) {
    const std::string ground = "\ninitial = 1\n[[setup.stage]]\nkind = 'ground'";
    const std::vector<BadInput> inputs{
        {"potential = [1, 2]", "8: setup.potential", "components = 1"},
        {"potential = [[1, 0], [0]]\ncomponents = 2", "8: setup.potential.1", "components = 2"},
        {"norm = [1, 2]\ninitial = 1", "8: setup.norm", "components = 1"},
        {"potential = 'y^2'", "8: setup.potential", "`y`"},
        {"dispersion = 'x'", "8: setup.dispersion", "`x`"},
        {"potential = 'abs2(psi)'", "8: setup.potential", "`psi`"},
        {"nonlinearity = 'psi2'", "8: setup.nonlinearity", "`psi2`"},
        {"[parameters]\nkx = 1", "9: parameters.kx", "variable"},
        {"arrays.t = [1]", "8: setup.arrays.t", "variable"},
        {"arrays.v = [1, 2, 3]", "8: setup.arrays.v", "(3), but the grid has (16)"},
        {"arrays.v = 'absent.csv'", "8: setup.arrays.v", "no such file"},
        {"observables.energy = 'x'", "8: setup.observables.energy", "dataset"},
        {"observables = { a = 1, a_error = 2 }", "8: setup.observables.a_error", "dataset"},
        {"potential = '1/x'", "8: setup.potential", "not finite at x = 0"},
        {"dispersion = '1/k2'", "8: setup.dispersion", "not finite at kx = 0"},
        {"initial = 'sqrt(x)'", "8: setup.initial", "not finite at x = -4"},
        {"nonlinearity = 'log(abs2(psi))'\ninitial = 'x'", "8: setup.nonlinearity", "not finite at x = 0"},
        {"stage = [{}, { pump = '1/ts' }]", "8: setup.stage.1.pump", "not finite"},
        {"observables.a = 'abs2(psi)/x'\ninitial = 1", "8: setup.observables.a", "not finite at x = 0"},
        {"momentum_observables.a = 'abs2(psi)/k2'", "8: setup.momentum_observables.a", "not finite at kx = 0"},
        {"nonlinearity = 'abs2(psi)/x'\ninitial_noise = 1", "8: setup.nonlinearity", "not finite at x = 0"},
        {"nonlinearity = 'abs2(psi) - 1e-7*i*abs2(psi)^2'\nnorm = 1e5" + ground, "8: setup.nonlinearity",
         "not Hermitian"},
        {"stage = [{}, { kind = 'ground', apply = ['psi1', 0], norm = [1, 1] }]\ncomponents = 2\ninitial = 1",
         "8: setup.stage.1.apply", "component 2"},
        {"rotation = 1", "8: setup.rotation", "1-D"},
        {"store = ['vortices']", "8: setup.store.0", "2-D"},
        {"order = 4\nnoise = 1", "8: setup.order", "backwards"},
        {"order = 4\ndamping = 1", "8: setup.order", "backwards"},
        {"order = 3", "8: setup.order", "2 or 4"},
        {"initial = 0\nnorm = 1", "8: setup.initial", "zero"},
        {"stage = [{}, { kind = 'ground', apply = 0 }]", "8: setup.stage.1.apply", "zero"},
        {"potential = 'i*x'" + ground, "8: setup.potential", "not Hermitian"},
        {"nonlinearity = 'i*psi'" + ground, "8: setup.nonlinearity", "not Hermitian"},
        {"dispersion = [[0, 1], [2, 0]]\ncomponents = 2" + ground, "8: setup.dispersion",
         "Override `dispersion` in that stage"},
        {"stage = [{ kind = 'ground', dt = 1 }]", "8: setup.stage.0.dt", "no effect"},
        {"stage = [{ norm = 1 }]", "8: setup.stage.0.norm", "no effect"},
        {"t_start = '2 s'", "8: setup.t_start", "no unit"},
        {"potental = 1", "8: setup.potental", "`potential`"},
        {"components = 9", "8: setup.components", "The maximum is 8"},
        {"trajectories = 1e9\ncomponents = 8", "4: setup.points", "TB of memory"},
        {"store = ['field']\nsaves = 1e9\ntrajectories = 1e5", "8: setup.store", "PB of disk"}};
    const Folder folder;
    for (const BadInput& input : inputs) {
        const std::string message =
            refusal([&] { run_project(gp_project(line_grid + input.added), {.output = folder / "out.h5"}, {}); });
        EXPECT_THAT(message, AllOf(HasSubstr("case.orrery:" + input.place + ": "), HasSubstr(input.words)));
        EXPECT_TRUE(fs::is_empty(folder / "")) << input.added;
    }
}

TEST(GrossPitaevskiiInput, ASingularityThatNeedsBothAxesIsFound) {
    for (const char* potential :
         {"1/(x^2 + y^2)", "sqrt(x + y + 7)", "log(abs(x - y))", "(x*y + 13)^1.5", "exp(50*x*y)", "x^2 + 1/y"}) {
        const std::string setup =
            "points = [16, 16]\nlengths = [8, 8]\nduration = 0.1\npotential = '" + std::string(potential) + "'";
        EXPECT_THAT(refusal([&] { run_project(gp_project(setup), {}, {}); }), HasSubstr("not finite at x = "))
            << potential;
    }
}

TEST(GrossPitaevskiiInput, ATermNeedBeFiniteOnlyAtTheStatesThatOccur) {
    for (const char* added :
         {"initial = '0.01*exp(-x^2)'\nnonlinearity = 'abs2(psi)/sqrt(1 - 20*abs2(psi))'\nstage = [{}, {}]",
          "initial = 1\ninitial_noise = 1e-3\nnonlinearity = 'sqrt(abs2(psi) - 0.5)'"}) {
        EXPECT_GT(Results(gp_project(line_grid + std::string(added))).last("norm"), 0);
    }
}

TEST(GrossPitaevskiiInput, ANonlinearityThatIsLossyOnlyAtTheEvolvedStateFailsItsGroundStage) {
    const Project project =
        gp_project(line_grid + std::string("initial = 1\npump = 1e5\nstage = [{}, { kind = 'ground', "
                                           "nonlinearity = '1 - 1e-9*i*abs2(psi)' }]"));
    EXPECT_THAT(run_project(project, {}, {}).error, HasSubstr("not Hermitian"));
}

TEST(GrossPitaevskiiInput, TrajectoriesThatCannotDifferGetAWarning) {
    EXPECT_THAT(Results(gp_project(line_grid + std::string("trajectories = 2"))).notes(),
                AllOf(HasSubstr("warning: "), HasSubstr("nothing makes them differ")));
    EXPECT_THAT(Results(gp_project(line_grid + std::string("trajectories = 2\ninitial_noise = 1"))).notes(),
                Not(HasSubstr("warning")));
}

TEST(GrossPitaevskiiInput, AFieldThatBlowsUpFailsTheRunAndKeepsTheEarlierRows) {
    MemoryResult result;
    const RunOutcome outcome = run_project(
        gp_project(line_grid + std::string("initial = 1\npotential = 'if(t > 0.055, 1e9*i, 0)'\nsaves = 10")), {},
        {&result});
    EXPECT_EQ(outcome.attributes.status, "failed");
    EXPECT_THAT(outcome.error, HasSubstr("not finite at t = 0.055"));
    EXPECT_EQ(result["field"].shape[0], 6);
}

TEST(GrossPitaevskiiInput, ARunStartsFromTheLastFrameOfAnother) {
    const Folder folder;
    const std::string common = line_grid + std::string("potential = 'x^2'\nsaves = 2\n");
    const Results first(gp_project(common + "initial = 'exp(-(x - 1)^2)'"), {.output = folder / "first.h5"});
    const Results second(Project(gp_text(common + "initial = { file = 'first.h5' }"), folder / "second.orrery"));
    const Results both(gp_project(common + "initial = 'exp(-(x - 1)^2)'\nstage = [{}, {}]"));
    EXPECT_EQ(second.last("field"), both.last("field"));
    EXPECT_THAT(second.outcome.attributes.inputs, ElementsAre(testing::MatchesRegex("[0-9a-f]{64}  first.h5")));
}

}  // namespace
}  // namespace orrery::test
