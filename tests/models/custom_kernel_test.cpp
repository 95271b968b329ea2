#include <fmt/format.h>

#include "app/project/examples.hpp"
#include "compute/base/text.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

constexpr const char *model = "custom-kernel", *one_array = "array = [{ name = 'x', shape = [5], fill = 'i0' }]\n";

/// The example's equations, for rows × columns, by plain loops.
std::array<std::vector<double>, 2> gray_scott(int rows, int columns, int steps) {
    std::vector<double> u(static_cast<std::size_t>(rows * columns), 1), v;
    for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < columns; ++j)
            v.push_back(0.5 * std::exp(-40 * (2 - std::cos(i / 13.0 + std::sin(j / 31.0)) -
                                              std::cos(j / 17.0 + std::sin(i / 23.0)))));
    }
    for (int step = 0; step < steps; ++step) {
        std::vector<double> new_u, new_v;
        for (int k = 0; k < rows * columns; ++k) {
            const auto at = [&](const std::vector<double>& f, int down, int right) {
                const int place = (k / columns + rows + down) % rows * columns + (k + columns + right) % columns;
                return f[static_cast<std::size_t>(place)];
            };
            const auto laplacian = [&](const std::vector<double>& f) {
                return at(f, 1, 0) + at(f, -1, 0) + at(f, 0, 1) + at(f, 0, -1) - 4 * at(f, 0, 0);
            };
            const double a = at(u, 0, 0), b = at(v, 0, 0);
            new_u.push_back(a + 0.2 * laplacian(u) - a * b * b + 0.037 * (1 - a));
            new_v.push_back(b + 0.1 * laplacian(v) + a * b * b - 0.097 * b);
        }
        u = new_u;
        v = new_v;
    }
    return {u, v};
}

class CustomKernel : public OnEveryBackend {
protected:
    static Project example(std::vector<std::string> assignments) {
        assignments.insert(
            assignments.end(),
            {"compute.backend=" + backend(), "compute.precision=" + std::string(name_of(precision())),
             "setup.array.0.shape=[23, 37]", "setup.array.1.shape=[23, 37]", "setup.steps=21", "setup.saves=1"});
        std::vector<Override> overrides;
        for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
        return {std::string(find_example("reaction-diffusion").text), "p.orrery", overrides};
    }
};

TEST_P(CustomKernel, TheExampleMatchesAnIndependentStencilAsSourceAndAsFormulas) {
    const auto [u, v] = gray_scott(23, 37, 21);
    for (const bool as_source : {false, backend() != "cpu"}) {
        const Results results(example(as_source ? std::vector<std::string>()
                                                : std::vector<std::string>{"setup.cuda=''", "setup.glsl=''"}),
                              {.allows_source = any_source});
        EXPECT_LT(largest_error(results["u"], u), by_precision(1e-14, 2e-6));
        EXPECT_LT(largest_error(results["v"], v), by_precision(1e-14, 2e-6));
        EXPECT_GT(results.last("step_seconds"), 0);
        EXPECT_THAT(results.notes(), AllOf(HasSubstr(as_source ? "source and formulas differ in `v` by at most"
                                                               : "each step runs the formulas"),
                                           Not(HasSubstr("warning"))));
    }
}

TEST_P(CustomKernel, FormulasSeeTheValuesBeforeTheStepAndFramesAreEvenlySpaced) {
    const Results results(
        project("steps = 7\nsaves = 3\nformula = { x = 'y', y = 'x_after0 + step_number' }\n"
                "array = [{ name = 'x', data = [1, 2] }, { name = 'y', shape = [2] }]",
                model));
    EXPECT_EQ(largest_error(results["step"], {3, 5, 7}), 0);
    EXPECT_EQ(largest_error(results["x"], {1, 1, 4, 4, 9, 9}), 0);
    EXPECT_EQ(largest_error(results["y"], {3, 4, 8, 7, 13, 14}), 0);
}

ORRERY_INSTANTIATE(CustomKernel, "baseline", "avx2", "avx512", "cuda", "vulkan");

class Source : public testing::TestWithParam<std::string> {
protected:
    /// The body begins on line 8 of the project, and line 2 of the source.
    static Project with_body(const std::string& body, const std::string& more = "") {
        const bool is_cuda = GetParam() == "cuda";
        return project_of(model,
                          fmt::format("{}\n{} = '''\n{} {{\n{}\n}}'''\n{}", one_array, is_cuda ? "cuda" : "glsl",
                                      is_cuda ? "__device__ void update(ARGUMENTS)" : "void main()", body, more),
                          {"compute.backend=" + GetParam()});
    }

    RunOptions allowed{.allows_source = any_source};
};

TEST_P(Source, ACompilerErrorShowsItsLineInTheSourceAndInTheProject) {
    EXPECT_THAT(refusal([&] { run_project(with_body("uint k = THREAD;\n\nx[k] = nonsense;"), allowed, {}); }),
                AllOf(HasSubstr("case.orrery:10: "), HasSubstr("line 4 of the source"), HasSubstr("nonsense")));
}

TEST_P(Source, NeverRunsWithoutConsent) {
    const Folder folder;
    const Project project = with_body("if (THREAD < x_size) x[THREAD] = 7;", "formula.x = 7");
    EXPECT_THROW(run_project(project, {.output = folder / "p.h5"}, {}), ConsentNeeded);
    EXPECT_THROW(run_project(project, {.allows_source = [](const std::string&) { return false; }}, {}), ConsentNeeded);
    const std::string file = folder.write("p.orrery", project.text);
    for (const char* command : {"run", "verify"})
        EXPECT_THAT(said({command, file}, 2), HasSubstr("--allow-kernel-source"));
    EXPECT_FALSE(fs::exists(folder / "p.h5"));
    said({"run", file, "--backend", "cpu"}, 0);
    EXPECT_THAT(said({"run", file, "--force", "--allow-kernel-source"}, 0), HasSubstr("each step runs the source"));
    EXPECT_EQ(largest_error(stored(folder / "p.h5", "x"), {7, 7, 7, 7, 7}), 0);
}

TEST_P(Source, CannotIncludeAFileHoweverThatIsSpelt) {
    for (const char* directive :
         {"#include", "  #  include", "#/* */include", "#inc\\\nlude", "%:include", "#import", "#include_next"})
        EXPECT_THAT(refusal([&] { with_body(std::string(directive) + " \"other.h\""); }),
                    HasSubstr("line 2 of the source: source cannot #include"));
}

TEST_P(Source, ThatDisagreesWithTheFormulaIsWarnedOfAndResumesToTheSameBits) {
    // It writes only one element a step, so both copies of the array matter.
    const Project project =
        with_body("if (THREAD == step_number % x_size) x_next[THREAD] = sin(x[0]) + 2;", "steps = 9\nformula.x = 'x'");
    const Results whole(project, allowed);
    EXPECT_THAT(whole.notes(),
                HasSubstr("warning: after the first step, source and formulas differ in `x` by at most 2,"));
    const Folder folder;
    allowed.output = folder / "p.h5";
    allowed.resume = true;
    allowed.max_seconds = 0;
    int stops = 0;
    while (run_project(project, allowed, {}).attributes.status == "interrupted") ++stops;
    EXPECT_EQ(stops, 8);
    EXPECT_EQ(stored(allowed.output, "x").bytes, whole["x"].bytes);
}

INSTANTIATE_TEST_SUITE_P(On, Source, testing::Values("cuda", "vulkan"), [](const auto& test) { return test.param; });

TEST(SourceFiles, AreReadAsEditorsSaveThemAndOnlyTheirBackendRunsThem) {
    const Folder folder;
    const std::string file =
        folder.write("p.orrery", project_text(model, std::string(one_array) + "glsl = { file = 'k.comp' }"));
    const std::vector<std::string> command{"run", file, "--force", "--allow-kernel-source", "--backend", "vulkan"};
    // It reads and writes far outside the array.
    folder.write(
        "k.comp",
        "\xEF\xBB\xBF// \xC3\xA9\r\nvoid main() {\r\n  x[THREAD * 100000u] = 9 + 0 * x[THREAD * 100000u];\r\n}");
    said(command, 0);
    EXPECT_EQ(stored(folder / "p.h5", "x")[0].real(), 9);
    EXPECT_THAT(said({"check", file, "--backend", "cpu"}, 2), HasSubstr("nothing that the backend `cpu` can run"));
    EXPECT_THAT(said({"check", file}, 3), HasSubstr("Give a `formula`"));
    folder.write("k.comp", "void main() {\r\n\r\n  x[0] = y;\r\n}");
    EXPECT_THAT(said(command, 2), HasSubstr("line 3 of k.comp"));
    folder.write("k.comp", "void mian() {}");
    EXPECT_THAT(said(command, 2), HasSubstr("must define `void main()`"));
    for (const char* own : {"layout(binding = 9) buffer B { float b[]; };\nvoid main() { b[0] = 1; }",
                            "#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer B { float "
                            "b; };\nvoid main() { B p; p.b = 1; }"}) {
        folder.write("k.comp", own);
        EXPECT_THAT(said(command, 2), HasSubstr("buffers of its own"));
    }
}

TEST(CustomKernelInput, IsRefusedWithItsCause) {
    const std::string x = one_array;
    expect_refusals(model,
                    {{x, "no update is given"},
                     {x + "formula.y = 1", "there is no such array"},
                     {x + "formula.x = 'i*x'", "complex"},
                     {x + "formula.x = 'x_after1'", "x_after1"},
                     {x + "formula.x = 1\nsaves = 2", "only 1 steps"},
                     {"array = [{ name = 'x' }]", "either `data` or `shape`"},
                     {"array = [{ name = 'a/b', shape = 1 }]", "not a valid array name"},
                     {"array = [{ name = 'step', shape = 1 }]", "is already in use"},
                     {"array = [{ name = 'x', shape = 1 }, { name = 'x_next', shape = 1 }]", "is already in use"},
                     {"array = [{ name = 'x', shape = [1e6, 1e6] }]", "2^31"},
                     {"array = [{ name = 'x', shape = 2 }, { name = 'y', shape = 3 }]\nformula.x = 'y'", "one shape"}});
}

}  // namespace
}  // namespace orrery::test
