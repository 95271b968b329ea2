#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <set>

#include "app/views/result.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Steps = std::map<double, double>;
using Collection = std::vector<Steps>;
constexpr double inner = 0;  // Stands for p in an inner product.

double value_at(const Steps& function, double time) {
    const auto next = function.upper_bound(time);
    return next == function.begin() ? 0 : std::prev(next)->second;
}

double true_entry(const Steps& f, const Steps& g, double p, double start = -HUGE_VAL, double end = HUGE_VAL) {
    std::set<double> cuts{start};
    for (const Steps* function : {&f, &g}) {
        for (const auto& step : *function) cuts.insert(std::clamp(step.first, start, end));
    }
    cuts.insert(end);
    long double sum = 0;
    for (auto left = cuts.begin(), right = std::next(left); right != cuts.end(); left = right++) {
        const long double a = value_at(f, *left), b = value_at(g, *left), height = p == inner ? a * b : std::abs(a - b);
        if (height == 0) continue;
        sum = std::isinf(p) ? std::max(sum, height) : sum + (*right - *left) * std::pow(height, p == inner ? 1 : p);
    }
    return static_cast<double>(p == inner || std::isinf(p) ? sum : std::pow(sum, 1.0L / p));
}

/// Breakpoints often coincide, and float32 holds every number. One function is 0, and the last repeats the first.
Collection random_functions(std::mt19937& random, std::size_t count, std::size_t most_steps, bool with_tails) {
    Collection functions(count);
    for (Steps& function : functions) {
        for (std::size_t k = 1 + random() % most_steps; k > 0; --k)
            function[static_cast<double>(random() % (4 * most_steps)) / 8 - 3] =
                static_cast<double>(random() % 41) / 4 - 5;
        if (!with_tails || random() % 3 > 0) function.rbegin()->second = 0;
    }
    functions[count / 2] = {{1, 0}};
    functions.back() = functions.front();
    return functions;
}

std::string source_of(const Collection& functions, const std::string& key = "functions") {
    std::vector<std::string> rows;
    for (std::size_t id = 0; id < functions.size(); ++id) {
        for (const auto& [time, value] : functions[id])
            rows.push_back(fmt::format("[{}, {:.17e}, {:.17e}]", id, time, value));
    }
    std::ranges::reverse(rows);
    return fmt::format("{} = [{{ table = [{}] }}]\n", key, fmt::join(rows, ",\n"));
}

Project step_project(const std::string& setup, const std::vector<std::string>& assignments = {}) {
    return project_of("step-functions", setup, assignments);
}

class StepFunctions : public OnEveryBackend {
protected:
    static Project own_project(const std::string& setup) { return project(setup, "step-functions"); }

    static void expect_true_matrix(const Collection& rows, const Collection& columns, double p,
                                   double start = -HUGE_VAL, double end = HUGE_VAL, const std::string& more = "") {
        SCOPED_TRACE(fmt::format("p = {} on [{}, {})", p, start, end));
        const Results run(own_project(fmt::format(
            "{}{}{}\ndomain = [{}, {}]\n{}", source_of(rows), &rows == &columns ? "" : source_of(columns, "against"),
            p == inner ? "matrix = 'inner_product'" : fmt::format("p = {}", p), start, end, more)));
        const auto entries = to_doubles(run[p == inner ? "inner_product" : "distance"]);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (std::size_t j = 0; j < columns.size(); ++j) {
                const double truth = true_entry(rows[i], columns[j], p, start, end),
                             found = entries[i * columns.size() + j];
                if (std::isinf(truth) || truth == 0) {
                    ASSERT_EQ(found, truth) << i << ", " << j;
                } else {
                    ASSERT_NEAR(found / truth, 1, by_precision(1e-13, 2e-6)) << i << ", " << j;
                }
                ASSERT_TRUE(&rows != &columns || found == entries[j * rows.size() + i]) << i << ", " << j;
            }
        }
    }
};

TEST_P(StepFunctions, MatricesAgreeWithBruteForce) {
    std::mt19937 random(1);
    const Collection many = random_functions(random, 140, 9, true), few = random_functions(random, 11, 40, true);
    for (const double p : {1.0, 2.0, 2.5, HUGE_VAL, inner}) {
        expect_true_matrix(many, many, p);
        expect_true_matrix(few, many, p, -1, 1.25, "block_size = 67");
    }
}

TEST_P(StepFunctions, LongFunctionsAndExtremeRangesKeepTheirDigits) {
    std::mt19937 random(2);
    Collection functions = random_functions(random, 5, 9000, false);
    expect_true_matrix(functions, functions, 1);
    functions = random_functions(random, 4, 900, false);
    expect_true_matrix(functions, functions, 3);
    const double huge = by_precision(0x1p400, 0x1p60);
    for (const double height : {huge, 1 / huge}) {
        functions = {{{1.7e9, height}, {1.7e9 + 1, 3 * height}, {1.7e9 + 2.5, 0}},
                     {{1.7e9 + 0.5, -height}, {1.7e9 + 3, 0}}};
        for (const double p : {2.0, 7.0}) expect_true_matrix(functions, functions, p);
    }
}

// More breakpoints than a thread of a software device may merge in one launch.
TEST_P(StepFunctions, VeryLongFunctionsAgreeWithBruteForce) {
    const Results run(
        own_project("functions = [{ formula = '1 + t + k*t*t', count = 2, points = 100000, noise = 0 }]"));
    const auto offsets = to_doubles(run["offsets"]), times = to_doubles(run["time"]), values = to_doubles(run["value"]);
    Collection functions(2);
    for (std::size_t k = 0; k < times.size(); ++k)
        functions[static_cast<double>(k) < offsets[1] ? 0 : 1][times[k]] = values[k];
    EXPECT_NEAR(to_doubles(run["distance"])[1] / true_entry(functions[0], functions[1], 1), 1,
                by_precision(1e-13, 2e-6));
}

TEST_P(StepFunctions, NeighboursTieByIndexAndAnInterruptedRunResumesToTheSameBits) {
    std::mt19937 random(3);
    const Collection functions = random_functions(random, 60, 3, true);
    const Project project = own_project(source_of(functions) + "neighbors = 7\nblock_size = 25\nlayout = 'condensed'");
    const Results run(project);
    const auto indices = to_doubles(run["neighbor_index"]), distances = to_doubles(run["distance"]);
    for (std::size_t i = 0, place = 0; i < functions.size(); ++i) {
        std::vector<std::pair<double, double>> others;
        for (std::size_t j = 0; j < functions.size(); ++j) {
            if (j != i) others.emplace_back(true_entry(functions[i], functions[j], 1), j);
            ASSERT_TRUE(j <= i || distances[place++] == others.back().first);
        }
        std::ranges::sort(others);
        for (std::size_t k = 0; k < 7; ++k) ASSERT_EQ(indices[7 * i + k], others[k].second) << i;
    }
    EXPECT_GE(expect_same_bits_in_pieces(project), 2);
}

// Few steps make many ties, and unlike tails make infinite distances. Without a stored matrix a GPU selects.
TEST_P(StepFunctions, NeighboursWithoutAMatrixAreTheFirstOfItsSortedRows) {
    std::mt19937 random(5);
    const Collection few = random_functions(random, 5, 3, true), many = random_functions(random, 45, 3, true);
    // Every 32nd is near the queries, so that one thread of a GPU holds more of the nearest than it can keep at a time.
    Collection library = random_functions(random, 300, 3, true);
    for (std::size_t k = 7; k < library.size(); k += 32) library[k] = few[k % 3];
    const std::string own = source_of(many) + "block_size = 20\n",
                      against = source_of(few) + source_of(library, "against") + "block_size = 96\n";
    for (const auto& [keys, count] : {std::pair<std::string, std::size_t>{own, 44},
                                      {own + "p = 2.5\ndomain = [-2.5, -2]\n", 3},
                                      {against + "p = 2\n", 12}}) {
        const bool is_symmetric = keys.starts_with(own);
        const auto matrix = to_doubles(Results(own_project(keys))["distance"]);
        const Project project = own_project(fmt::format("{}neighbors = {}\nlayout = 'none'", keys, count));
        const Results run(project);
        const auto indices = to_doubles(run["neighbor_index"]), distances = to_doubles(run["neighbor_distance"]);
        const std::size_t columns = is_symmetric ? many.size() : library.size();
        for (std::size_t i = 0; i < matrix.size() / columns; ++i) {
            std::vector<std::pair<double, double>> row;
            for (std::size_t j = 0; j < columns; ++j) {
                if (!is_symmetric || j != i) row.emplace_back(matrix[i * columns + j], j);
            }
            std::ranges::sort(row);
            for (std::size_t k = 0; k < count; ++k)
                ASSERT_EQ(std::pair(distances[i * count + k], indices[i * count + k]), row[k]) << count << " " << i;
        }
        if (count == 3) {
            EXPECT_GE(expect_same_bits_in_pieces(project), 1);
        }
    }
}

ORRERY_INSTANTIATE(StepFunctions, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(StepFunctionDevices, TwoGpusOrASmallOneGiveTheBitsOfOneLargeGpu) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Folder folder;
    const fs::path project = folder.write(
        "p.orrery", project_text("step-functions", "block_size = 100\nfunctions = [{ formula = 'k*t', count = 300 }]"));
    const auto run = [&](const std::string& cards, const std::string& memory) {
        const Variable count("STAND_IN_CARDS", cards), size("STAND_IN_MEMORY", memory);
        Child child({"run", project, "--backend", "cuda", "--force", "--json", "-o", folder / "r.h5"});
        EXPECT_EQ(child.wait(), 0) << child.errors();
        return std::pair(stored(folder / "r.h5", "distance").bytes, child.output() + child.errors());
    };
    const auto one = run("1", "4000000000"), two = run("2", "4000000000"), small = run("1", "600000");
    EXPECT_THAT(one.second, HasSubstr("did 6 of 6 tiles"));
    EXPECT_THAT(two.second, testing::ContainsRegex("cuda #0[^\"]* did [1-5] of 6 tiles.*cuda #1[^\"]* did [1-5] of 6"));
    EXPECT_TRUE(one.first == two.first);
    EXPECT_TRUE(one.first == small.first);
}

TEST(StepFunctionDevices, AGpuThatHoldsFewFunctionsGivesTheSameBits) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Folder folder;
    const fs::path project = folder.write(
        "p.orrery",
        project_text("step-functions", "p = 3\nfunctions = [{ formula = 'k*t', count = 37, points = [2, 3000] }]"));
    const auto run = [&](const std::string& memory, const std::string& block_size) {
        const Variable size("STAND_IN_MEMORY", memory);
        Child child({"run", project, "--backend", "cuda", "--force", "--set", "setup.block_size=" + block_size, "-o",
                     folder / "r.h5"});
        EXPECT_EQ(child.wait(), 0) << child.errors();
        return stored(folder / "r.h5", "distance").bytes;
    };
    const Bytes large = run("4000000000", "37");
    EXPECT_TRUE(large == run("1200000", "37"));
    EXPECT_TRUE(large == run("1200000", "5"));
}

TEST(StepFunctionDevices, SelectTheSameNeighboursFromPiecesOfTilesAndOnTwoGpus) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Folder folder;
    const fs::path project =
        folder.write("p.orrery", project_text("step-functions",
                                              "block_size = 90\nneighbors = 5\nlayout = 'none'\n"
                                              "functions = [{ formula = 'sin(k*t)', count = 150, points = [2, 9] }]"));
    const auto run = [&](const std::string& backend, const std::string& cards, const std::string& memory) {
        const Variable count("STAND_IN_CARDS", cards), size("STAND_IN_MEMORY", memory);
        said({"run", project, "--backend", backend, "--force", "-o", folder / "r.h5"}, 0);
        return to_doubles(stored(folder / "r.h5", "neighbor_index"));
    };
    const auto wanted = run("cpu", "1", "4000000000");
    EXPECT_EQ(run("cuda", "2", "4000000000"), wanted);
    EXPECT_EQ(run("cuda", "1", "400000"), wanted);
}

TEST(StepFunctionResults, ShowUnfinishedTilesAsNaN) {
    const Folder folder;
    const Project project = step_project("block_size = 2\nfunctions = [{ formula = 'k + t', count = 40 }]");
    const auto whole = to_doubles(Results(project)["distance"]);
    // A new run may stop before its first tile, but a resumed one always makes progress.
    for (int run = 0; run < 2; ++run)
        run_project(project, {.output = folder / "r.h5", .resume = true, .max_seconds = 0}, {});
    const auto part = to_doubles(Result::open(folder / "r.h5")->read_all("distance"));
    ASSERT_EQ(part.size(), whole.size());
    std::size_t missing = 0;
    for (std::size_t k = 0; k < part.size(); ++k) {
        missing += std::isnan(part[k]) ? 1 : 0;
        ASSERT_TRUE(std::isnan(part[k]) || part[k] == whole[k]) << k;
    }
    EXPECT_GT(missing, 0U);
}

TEST(StepFunctionResults, StatisticsArePointwiseWithinEachGroup) {
    std::mt19937 random(4);
    const Collection functions = random_functions(random, 7, 12, true);
    const Results run(
        step_project(source_of(functions) + "labels = [5, 2, 5, 5, 2, 5, 5]\nstatistics = true\nmatrix = 'none'"));
    const auto times = to_doubles(run["stat_time"]), means = to_doubles(run["mean"]),
               deviations = to_doubles(run["std"]), maxima = to_doubles(run["max"]);
    EXPECT_THAT(to_doubles(run["stat_group"]), ElementsAre(2, 5));
    for (std::size_t k = 0; k < times.size(); ++k) {
        const double a = value_at(functions[1], times[k]), b = value_at(functions[4], times[k]);
        EXPECT_NEAR(means[k], (a + b) / 2, 1e-14);
        EXPECT_NEAR(deviations[k], std::abs(a - b) / std::sqrt(2), 1e-14);
        EXPECT_EQ(maxima[k], std::max(a, b));
    }
}

TEST(StepFunctionResults, BarcodesAndSamplesBecomeTheirCurves) {
    const auto values = [](const std::string& source) {
        return to_doubles(Results(step_project("matrix = 'none'\nevaluate_at = [0.5, 1.5, 2.5, 9]\nfunctions = [{ " +
                                               source + " }]"))["evaluated"]);
    };
    const std::string bars = "barcodes = [[3, 0, 0, inf], [3, 0, 0, 2], [3, 1, 1, 3]], curve = ";
    EXPECT_THAT(values(bars + "'betti'"), ElementsAre(2, 3, 2, 1));
    EXPECT_THAT(values(bars + "'euler'"), ElementsAre(2, 1, 0, 1));
    EXPECT_THAT(values(bars + "'stable_rank', dimension = 0"), ElementsAre(2, 2, 1, 1));
    EXPECT_THAT(values(bars + "'accumulated_persistence'"), ElementsAre(0, 2, 4, 4));
    EXPECT_THAT(values("samples = [[0, 2], [0, 1], [0, 2], [0, 3]]"), ElementsAre(0, 0.25, 0.75, 1));
}

// The L2 distances of functions with two steps of width 1 are those of points in a plane. A regular polygon has a
// double eigenvalue, which a single Lanczos run finds only once.
TEST(StepFunctionResults, AnEmbeddingRestoresARegularPolygon) {
    constexpr std::size_t corners = 300;
    Collection functions;
    for (std::size_t k = 0; k < corners; ++k) {
        const double angle = 2 * M_PI * static_cast<double>(k) / corners;
        functions.push_back({{0, std::cos(angle)}, {1, std::sin(angle)}, {2, 0}});
    }
    const Results run(step_project(source_of(functions) + "p = 2\nembedding = 2\nlayout = 'condensed'"));
    for (const double eigenvalue : to_doubles(run["eigenvalues"])) EXPECT_NEAR(eigenvalue, corners / 2.0, 1e-7);
    const auto points = to_doubles(run["embedding"]);
    for (std::size_t k = 0; k < corners; ++k)
        ASSERT_NEAR(std::hypot(points[2 * k] - points[0], points[2 * k + 1] - points[1]),
                    true_entry(functions[k], functions[0], 2), 1e-7);
}

TEST(StepFunctionInput, ALargeTableIsReadInAnyOrderAndItsFirstFaultIsNamed) {
    std::vector<std::string> rows;
    std::vector<double> values;
    for (std::size_t k = 0; k < 12000; ++k) {
        rows.push_back(fmt::format("[{}, {}, {}]", k / 7, k % 7, k + 1));
        values.push_back(static_cast<double>(k + 1));
    }
    const auto read = [](const std::vector<std::string>& table) {
        const auto setup = fmt::format("matrix = 'none'\nfunctions = [{{ table = [{}] }}]", fmt::join(table, ",\n"));
        return to_doubles(Results(step_project(setup))["value"]);
    };
    EXPECT_EQ(read(rows), values);
    EXPECT_EQ(read({rows.rbegin(), rows.rend()}), values);
    rows.insert(rows.end(), {"[900, 0, -1]", "[400, 0, -1]"});
    EXPECT_THAT(refusal([&] { read(rows); }), HasSubstr("id 400, row 12002"));
    EXPECT_THAT(read({"[0, 0, 1]", "[0, 1e-320, 2]"}), ElementsAre(1, 2));
}

TEST(StepFunctionInput, ThatFloat32WouldGetWrongStopsAndOtherDoesNot) {
    const auto single = [](const Collection& functions, const std::string& more) {
        return step_project(source_of(functions) + more, {"compute.precision=float32"});
    };
    const auto boxes = [](double height) {
        return Collection{{{0, height}, {1, 0}}, {{0, height}, {2, 0}}, {{1, 3 * height}, {2, 0}}};
    };
    const Steps spike{{0, 1}, {1, 1e10}, {1 + 1e-9, 0}}, blip{{0, 1}, {1, 2}, {1 + 1e-9, 0}}, box{{0, 1}, {2, 0}};
    for (const Project& project :
         {single({spike, box}, ""), single({{{0, 1}, {1, 1e7}, {1 + 1e-8, 0}}, box}, ""),
          single({{{0, 1e6}, {1, 0}}, {{0, 1e6 + 0.1}, {1, 0}}}, ""),
          single({{{0, 1e8}, {1, 0}}, {{0, 1e8 + 1}, {1, 0}}}, "p = 2"),
          single({{{0, 1}, {1, 0}}, {{1e9, 1}, {1e9 + 1, 0}}}, ""), single(boxes(1e39), "p = inf"),
          single(boxes(1e-47), "p = 3"), single(boxes(1e20), "matrix = 'inner_product'"),
          single(boxes(1e-25), "matrix = 'inner_product'"), single(boxes(1e20), "embedding = 2")}) {
        const auto reason = reason_to_stop(project);
        ASSERT_TRUE(reason) << project.text;
        EXPECT_EQ(reason->place().key, "compute.precision");
        EXPECT_FALSE(reason_to_stop(fixed(project, reason->fix()))) << project.text;
    }
    for (const Project& project :
         {single({blip, box}, ""), single({spike, box}, "p = inf"), single(boxes(1e20), "p = 2"),
          single({box, {{0, 1 + 1e-12}, {2, 0}}, {{0, 2}, {2, 0}}}, ""),
          single({{{0, 0.1}, {0.3, -0.1}, {0.6, 0}}, {{0, 0.7}, {0.6, 0}}}, "matrix = 'inner_product'")})
        EXPECT_FALSE(reason_to_stop(project)) << project.text;
}

TEST(StepFunctionInput, IsRefusedOrWarnedOfByName) {
    const std::string three = "functions = [{ samples = [[0, 1], [1, 2], [2, 4]] }]\n",
                      tails = "functions = [{ table = [[0, 0, 1], [1, 0, 2], [2, 0, 3]] }]\n";
    const std::map<std::string, std::string> refused{
        {"functions = [{ name = 'log', table = [[7, 1.5, 2], [7, 1.5, 3]] }]", "id 7, row 2: at time 1.5"},
        {"functions = [{ barcodes = [[0, 0, 1], [4, 2, 1]] }]", "id 4, row 2: the death 1 is before"},
        {"functions = [{ samples = [[0.5, 1], [1, 1]] }]", "not a whole number"},
        {"functions = [{ samples = [[0, nan], [1, 1]] }]", "NaN"},
        {"functions = [{ table = [[0, 1], [1, 1]] }]", "2 columns"},
        {three + "labels = [1, 2]", "2 labels for 3 functions"},
        {three + "neighbors = 3", "only 2 candidates"},
        {three + "layout = 'none'", "keep nothing"},
        {three + "domain = [1, 1]", "is empty"},
        {tails + "embedding = 2", "6 entries of the matrix are infinite"},
        {"functions = [{ formula = 't', count = 3000000000, points = 2 }]", "setup."}};
    for (const auto& entry : refused)
        EXPECT_THAT(refusal([&] { Results{step_project(entry.first)}; }), HasSubstr(entry.second));
    const std::map<std::string, std::string> warned{
        {tails, "6 entries of the matrix are infinite"},
        {three + "domain = [0, 3]", "0 on the whole domain"},
        {"functions = [{ barcodes = [[0, 0, 0, 1], [0, 1, 0, 1]] }]", "pooled"}};
    for (const auto& [setup, warning] : warned) EXPECT_THAT(Results(step_project(setup)).notes(), HasSubstr(warning));
}

}  // namespace
}  // namespace orrery::test
