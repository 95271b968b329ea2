#include <fmt/format.h>

#include <random>
#include <set>

#include "models/assignment/algorithms.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using namespace assignment;
using Assignment = OnEveryBackend;
using Costs = std::vector<double>;

/// Without a cost limit more tuples are better, and then a lower total. With one, only the sum of net costs counts.
using Merit = std::pair<int, double>;

Merit with_one_more(Merit merit, double cost, double cost_limit) {
    return std::isfinite(cost_limit) ? Merit{0, merit.second + cost - cost_limit}
                                     : Merit{merit.first - 1, merit.second + cost};
}

Merit brute_force(const Instance& task, std::size_t row = 0, std::uint64_t used = 0) {
    const CostTable& table = *task.table;
    if (row == table.rows()) return {};
    Merit best = brute_force(task, row + 1, used);
    for (std::size_t entry = table.first(row); entry < table.first(row + 1); ++entry) {
        std::uint64_t own = 0;
        for (std::size_t axis = 1; axis < table.shape.size(); ++axis)
            own |= std::uint64_t{1} << (8 * axis + table.index(entry, axis));
        if ((own & used) == 0)
            best = std::min(
                best, with_one_more(brute_force(task, row + 1, used | own), table.costs()[entry], task.cost_limit));
    }
    return best;
}

Merit merit_of(const Instance& task, const Selection& chosen) {
    Merit merit;
    std::set<Index> columns;
    for (const std::size_t entry : chosen) {
        if (entry == no_entry) continue;
        EXPECT_TRUE(columns.insert(task.table->index(entry, 1)).second);
        merit = with_one_more(merit, task.table->costs()[entry], task.cost_limit);
    }
    return merit;
}

CostTable table_with(const Shape& shape, const std::function<double(std::size_t, std::size_t)>& cost) {
    CostTable table(shape);
    for (std::size_t row = 0; row < shape[0]; ++row) {
        for (Index column = 0; column < shape[1]; ++column) {
            if (const double value = cost(row, column); std::isfinite(value)) table.add(column, value);
        }
        table.end_row();
    }
    if (table.size() == count_of(shape)) table.starts.clear();
    return table;
}

TEST(OptimalPairs, AgreeWithBruteForceAmongTiesForbiddenPairsAndRectangles) {
    std::mt19937 random(5);
    for (int trial = 0; trial < 3000; ++trial) {
        const auto forbidden = random() % 4, values = 1 + random() % 12;
        const CostTable table = table_with({1 + random() % 6, 1 + random() % 6}, [&](auto, auto) {
            return random() % 4 < forbidden ? HUGE_VAL : static_cast<double>(random() % values) - 3;
        });
        const Instance task{&table, trial % 2 == 0 ? HUGE_VAL : static_cast<double>(random() % 8) - 2};
        ASSERT_EQ(merit_of(task, choose_optimally(task)), brute_force(task)) << trial;
    }
}

// A limit above all costs changes nothing but the algorithm.
TEST(OptimalPairs, OfWholeRowsAgreeWithTheGeneralSearchOnEveryInstructionSet) {
    std::mt19937 random(7);
    for (int trial = 0; trial < 600; ++trial) {
        const std::size_t rows = 1 + random() % 40, values = 1 + random() % 50;
        const Shape shape{rows, trial % 2 == 0 ? rows : 8 + random() % 40};
        const std::size_t weight = random() % 3;
        const CostTable table = table_with(shape, [&](auto i, auto j) {
            return static_cast<double>(weight * (i * 7 % 11 + j * j % 13) + random() % values) - 20;
        });
        const Instance task{&table, HUGE_VAL};
        const Selection chosen = choose_optimally(task);
        ASSERT_EQ(merit_of(task, chosen), merit_of(task, choose_optimally({&table, 1e6}))) << trial;
        const Variable narrow("ORRERY_SIMD", "baseline");
        ASSERT_EQ(choose_optimally(task), chosen) << trial;
    }
}

TEST(OptimalPairs, AgreeWithBruteForceFromAnyPricesAndPartners) {
    std::mt19937 random(6);
    for (int trial = 0; trial < 3000; ++trial) {
        const auto forbidden = random() % 3, values = 1 + random() % 12;
        const CostTable table = table_with({1 + random() % 6, 1 + random() % 6}, [&](auto, auto) {
            return random() % 4 < forbidden ? HUGE_VAL : static_cast<double>(random() % values) - 3;
        });
        const Instance task{&table, trial % 2 == 0 ? HUGE_VAL : static_cast<double>(random() % 8) - 2};
        std::vector<Subproblem> parts = subproblems_of(task, {});
        for (Subproblem& part : parts) {
            const CostTable& own = *part.instance.table;
            part.prices.resize(own.shape[1]);
            std::ranges::generate(part.prices, [&] { return static_cast<double>(random() % 20) / 4 - 1; });
            for (std::size_t row = 0; row < own.rows(); ++row) {
                const std::size_t entry = own.first(row) + random() % 4;
                const Index column = entry < own.first(row + 1) ? own.index(entry, 1) : no_index;
                part.partners.push_back(std::ranges::count(part.partners, column) == 0 ? column : no_index);
            }
        }
        ASSERT_EQ(merit_of(task, choose_optimally(task, parts, {}).chosen), brute_force(task)) << trial;
    }
}

// Each answer has passed the solver's own certificate, so what is tested here is that hard problems end, and that the
// optimum does not depend on which side chooses.
TEST(OptimalPairs, EndOnProblemsThatStartPriceWars) {
    std::mt19937 random(9);
    Costs x(900), y(900);
    for (Costs* places : {&x, &y})
        std::ranges::generate(*places, [&] { return static_cast<double>(random() % 100'000); });
    const std::vector<std::function<double(std::size_t, std::size_t)>> kinds{
        [](auto i, auto j) { return static_cast<double>(i * j); },
        [](auto, auto) { return 1.0; },
        [](auto i, auto j) { return static_cast<double>(i + j); },
        [&](auto i, auto j) { return std::round(std::hypot(x[i] - x[450 + j], y[i] - y[450 + j])); },
        [&](auto i, auto j) { return std::abs(x[i] - y[j]) < 9000 ? std::abs(x[i] - y[j]) : 1e12; },
        [&](auto i, auto j) { return j <= i / 2 + 40 ? x[(i + j) % 900] : HUGE_VAL; }};
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        for (const Shape& shape : {Shape{400, 400}, {390, 420}}) {
            const CostTable table = table_with(shape, kinds[kind]), turned = transposed(table);
            for (const double cost_limit : {HUGE_VAL, 30'000.0}) {
                const Merit merit = merit_of({&table, cost_limit}, choose_optimally({&table, cost_limit}));
                EXPECT_EQ(merit, merit_of({&turned, cost_limit}, choose_optimally({&turned, cost_limit}))) << kind;
                if (kind == 0 && shape[0] == 400 && !std::isfinite(cost_limit)) {
                    EXPECT_EQ(merit.second, 400.0 * 399 * 398 / 6);
                }
            }
        }
    }
}

std::string nested(const Costs& costs, Shape shape, std::size_t first = 0) {
    if (shape.empty()) return fmt::format("{}", costs[first]);
    const std::size_t count = shape[0];
    shape.erase(shape.begin());
    std::string text;
    for (std::size_t k = 0; k < count; ++k) text += nested(costs, shape, first + k * count_of(shape)) + ",";
    return "[" + text + "]";
}

Costs random_costs(const Shape& shape, unsigned values, bool forbids) {
    std::mt19937 random(values);
    Costs costs(count_of(shape));
    std::ranges::generate(
        costs, [&] { return forbids && random() % 2 == 0 ? HUGE_VAL : static_cast<double>(random() % values) - 2; });
    return costs;
}

TEST_P(Assignment, ABatchIsOptimal) {
    const Costs costs = random_costs({40, 5, 4}, 9, true);
    for (const double cost_limit : {HUGE_VAL, 3.0}) {
        const Results got(project("batch = true\ncosts = " + nested(costs, {40, 5, 4}) +
                                      (cost_limit == 3 ? "\nunassigned_cost = [1, 2]" : ""),
                                  "assignment"));
        for (std::size_t k = 0; k < 40; ++k) {
            const CostTable table = table_with({5, 4}, [&](auto i, auto j) { return costs[20 * k + 4 * i + j]; });
            EXPECT_EQ(got["total"][k].real(), brute_force({&table, cost_limit}).second + (cost_limit == 3 ? 13 : 0))
                << k;
        }
        if (backend() != "cpu") {
            EXPECT_THAT(got.notes(), testing::ContainsRegex("the device settled [0-9]{2,3} rows"));
        }
    }
}

TEST_P(Assignment, ADeviceLeavesTheHostOnlyTheProof) {
    if (target.is_cpu()) GTEST_SKIP();
    std::mt19937 random(3);
    Costs x(1000);
    std::ranges::generate(x, [&] { return std::uniform_real_distribution(0.0, 1e4)(random); });
    const auto distance = [&](auto i, auto j) { return std::hypot(x[i] - x[250 + j], x[500 + i] - x[750 + j]); };
    // The first two kinds have one optimum, and the others many, or price wars.
    const std::vector<std::function<double(std::size_t, std::size_t)>> kinds{
        distance, [&](auto i, auto j) { return distance(i, j) < 1900 ? distance(i, j) - 500 : HUGE_VAL; },
        [&](auto i, auto j) { return std::round(distance(i, j) / 800); }, [](auto, auto) { return 1.0; },
        [&](auto i, auto j) { return distance(i, j) < 900 ? std::round(distance(i, j)) : 1e7; }};
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        for (const auto& [shape, cost_limit] :
             {std::pair{Shape{41, 41}, HUGE_VAL}, {{47, 38}, HUGE_VAL}, {{37, 45}, 1100.0}}) {
            const CostTable table = table_with(shape, kinds[kind]);
            const Instance task{&table, cost_limit};
            const auto solve = [&] {
                std::vector<Subproblem> parts = subproblems_of(task, {});
                std::vector<Subproblem*> all;
                for (Subproblem& part : parts) all.push_back(&part);
                run_auction_on_device(all, target, {});
                return choose_optimally(task, parts, {});
            };
            const Solution got = solve();
            const Merit merit = merit_of(task, got.chosen), wanted = merit_of(task, choose_optimally(task));
            EXPECT_EQ(merit.first, wanted.first) << kind;
            EXPECT_NEAR(merit.second, wanted.second, 1e-13 * std::abs(wanted.second)) << kind;
            if (kind < 2) {
                EXPECT_EQ(got.from_device, shape[0] - std::ranges::count(got.chosen, no_entry)) << kind;
            } else if (kind == 2) {
                EXPECT_EQ(solve().chosen, got.chosen);
            }
        }
    }
}

TEST_P(Assignment, LongRowsAreSharedAmongManyThreads) {
    const Shape shape{9, 700};
    std::mt19937 random(4);
    Costs costs(count_of(shape));
    for (std::size_t k = 0; k < costs.size(); ++k) costs[k] = static_cast<double>(k * 37 % 700 * 50 + random() % 400);
    const CostTable table(shape, costs.data());
    const Results got(project("costs = " + nested(costs, shape), "assignment"));
    EXPECT_EQ(got.last("total"), merit_of({&table, HUGE_VAL}, choose_optimally({&table, HUGE_VAL})).second);
    if (backend() != "cpu") {
        EXPECT_THAT(got.notes(), HasSubstr("the device settled 9 rows"));
    }
}

TEST_P(Assignment, GreedyTakesEntriesInOrderOfCostAndIndex) {
    const Shape shape{9, 7, 8};
    const Costs costs = random_costs(shape, 30, true);
    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t entry) { return costs[entry]; });
    Costs wanted(18, -1);
    std::set<std::size_t> seconds, thirds;
    for (const std::size_t entry : order) {
        const std::size_t i = entry / 56, j = entry / 8 % 7, k = entry % 8;
        if (std::isinf(costs[entry]) || wanted[2 * i] >= 0 || seconds.contains(j) || thirds.contains(k)) continue;
        wanted[2 * i] = static_cast<double>(*seconds.insert(j).first);
        wanted[2 * i + 1] = static_cast<double>(*thirds.insert(k).first);
    }
    EXPECT_EQ(
        to_doubles(Results(project("method = 'greedy'\ncosts = " + nested(costs, shape), "assignment"))["assignment"]),
        wanted);
}

TEST_P(Assignment, RelaxationBracketsTheOptimumAndResumes) {
    for (const Shape& shape : {Shape{5, 4, 4}, {3, 4, 3, 4}, {4, 5, 6}}) {
        const bool is_optional = shape[0] == 4;
        const Costs costs = random_costs(shape, 200, false);
        const CostTable table(shape, costs.data());
        const double optimum = brute_force({&table, is_optional ? 30 : HUGE_VAL}).second + (is_optional ? 150 : 0);
        const Project relaxed = project(
            "max_iterations = 25\ncosts = " + nested(costs, shape) + (is_optional ? "\nunassigned_cost = 10" : ""),
            "assignment");
        const Results got(relaxed);
        EXPECT_LE(got.last("bound"), optimum + 1e-9);
        EXPECT_GE(got.last("total"), optimum);
        EXPECT_LT(got.last("gap"), 0.3 * std::abs(optimum) + 1);
        expect_same_bits_in_pieces(relaxed);
    }
}

TEST_P(Assignment, CostsThatFloat32WouldMergeAreToldApart) {
    for (const char* method : {"optimal", "greedy"}) {
        const Results got(
            project(fmt::format("method = '{}'\ncosts = [[1000000003, 1000000001], [1000000002, 1000000004]]", method),
                    "assignment"));
        EXPECT_THAT(to_doubles(got["assignment"]), ElementsAre(1, 0));
        EXPECT_EQ(got.last("total"), 2000000003);
    }
}

ORRERY_INSTANTIATE(Assignment, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(AssignmentRuns, StopInsideTheSolverAndResume) {
    const Project project = project_of("assignment",
                                       "maximize = true\nunassigned_cost = [6, 0]\nentries = [[1, 1, 9], [1, 2, 8], "
                                       "[2, 1, 8.5], [3, 2, 1]]\nindex_base = 1");
    EXPECT_EQ(Results(project).last("total"), 22.5);
    EXPECT_EQ(expect_same_bits_in_pieces(project), 1);
    EXPECT_EQ(Results(project_of("assignment", "entries = []\nshape = [2, 3]\nunassigned_cost = 1")).last("total"), 5);
}

TEST(AssignmentInput, IsRefusedOrWarnedOfByPlace) {
    expect_refusals("assignment",
                    {{"costs = [[1, 2], [nan, 4]]", "row 2, column 1: the cost is NaN"},
                     {"costs = [[1, inf]]\nmaximize = true", "always be chosen"},
                     {"entries = [[0, 0.5, 1]]", "row 1, column 2: the index 0.5 is not a whole"},
                     {"entries = [[0, -1, 1]]", "negative"},
                     {"entries = [[1, 1, 1], [2, 2, 1]]\nshape = [2, 2]", "index_base = 1"},
                     {"entries = [[4, 7, 1], [0, 0, 1], [4, 7, inf]]", "row 3: (4, 7) is a duplicate of row 1"},
                     {"costs = [[1]]\nmethod = 'lagrangian'", "cannot solve"},
                     {"costs = [[[1, inf]]]", "setup.unassigned_cost"},
                     {"costs = [[1]]\nunassigned_cost = [1, 2, 3]", "3 values for 2 axes"}});
    expect_notes("assignment",
                 {{"costs = [[1, inf], [2, inf]]", "fewer than 2"}, {"costs = [[1, 1e15], [2, 3]]", "write inf"}});
    EXPECT_THAT(reason_to_stop(project_of("assignment", "costs = [[1, 1e15], [2, 1e15]]")).value().cause(),
                HasSubstr("had to be assigned"));
}

}  // namespace
}  // namespace orrery::test
