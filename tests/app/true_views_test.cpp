#include <fmt/format.h>

#include <random>

#include "app/export/data_files.hpp"
#include "app/views/grid_data.hpp"
#include "app/views/resampler.hpp"
#include "app/views/study/study_result.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Type = Layer::Type;

class TrueViews : public testing::Test {
protected:
    std::shared_ptr<const Result> result_of(const Project& project, const std::string& name = "r.h5") {
        EXPECT_EQ(run_project(project, {.output = folder / name, .force = true}, {}).error, "");
        return Result::open(folder / name);
    }

    /// The matrix as the dataset `evaluated` of step functions.
    std::shared_ptr<const Result> matrix_of(std::size_t columns, const std::vector<double>& entries,
                                            const std::string& name = "r.h5") {
        std::string values, times;
        for (std::size_t j = 0; j < entries.size(); ++j)
            values += fmt::format("{}{}", entries[j], (j + 1) % columns == 0 ? '\n' : ',');
        for (std::size_t j = 0; j < columns; ++j) times += fmt::format("{}\n", j);
        const std::string setup =
            fmt::format("matrix = 'none'\nevaluate_at = '{0}'\nfunctions = [{{ times = '{0}', values = '{1}' }}]",
                        folder.write("times.csv", times).string(), folder.write(name + ".csv", values).string());
        return result_of(project_of("step-functions", setup), name);
    }

    /// Gaussians at x = 1, on grids that differ in the box and in the number of points, but for the first and the last.
    std::shared_ptr<const Result> sweep_of_grids() {
        return result_of(gp_project(R"toml(points = ["n"]
lengths = ["box"]
initial = "exp(-(x - 1)^2/2)"
duration = 1e-9
dt = 1e-9
saves = 1
store = ["density"]
[parameters]
n = 512
box = "12 + n/64"
[study]
kind = "sweep"
axis = [{ key = "parameters.n", values = [512, 512, 256, 512, 512, 512, 4096, 512, 512, 512, 512, 512, 512, 512, 512, 512, 512] }])toml"));
    }

    static LayerData load(const Result& result, const Layer& layer, const std::vector<double>& x_range = {}) {
        return load_layer(result, {.x_range = x_range, .layers = {layer}}, layer, {});
    }

    Folder folder;
};

TEST_F(TrueViews, AFormulaAcrossASweepTakesEachPointsOwnParameters) {
    for (const char* collect : {"", "collect = ['norm']"}) {
        const auto sweep = result_of(gp_project(fmt::format(R"toml(points = [8]
lengths = [8]
initial = 1
norm = "N*k"
duration = 0.1
dt = 0.1
saves = 1
[parameters]
half = "twice/4"
twice = "2*N"
N = 1
k = 1
[study]
kind = "sweep"
axis = [{{ key = "parameters.k", from = 1, to = 2, count = 2 }}, {{ key = "parameters.N", values = [1, 10, "50*2"] }}]
{})toml",
                                                            collect)));
        const auto point = as_shown(sweep, {.selected = {{"axis_1", 1}}});
        const auto all_are = [](double value) { return testing::Each(testing::DoubleNear(value, 1e-9)); };
        EXPECT_THAT(load(*point, {.type = Type::image, .data = "last_norm/(N*k)"}).value.values, all_are(1));
        const LayerData line = load(*point, {.data = "all_norm/half", .index = {"1", ":", "0", "0"}, .x = "twice"});
        EXPECT_THAT(line.value.values, all_are(4));
        EXPECT_THAT(line.axes[0].values, testing::ElementsAre(2, 20, 200));
        EXPECT_THAT(load(*point, {.data = "norm/N"}).value.values, all_are(1));
    }
}

TEST_F(TrueViews, AMapOverGridsThatDifferHasEachPointOnItsOwnAxis) {
    const auto point = as_shown(sweep_of_grids(), {});
    const Layer map{.type = Type::image, .data = "last_density", .index = {":", "0", ":"}};
    Layer shifted = map;
    shifted.x = "x - n/512";
    for (const auto& [layer, range] : {std::pair{map, std::vector<double>()}, {map, {0, 2}}, {shifted, {}}}) {
        const LayerData data = load(*point, layer, range);
        const auto &x = data.axes[0].values, &n = data.axes[1].values;
        ASSERT_EQ(data.value.values.size(), 17 * x.size());
        for (std::size_t j = 0; j < data.value.values.size(); ++j) {
            const double points = n[j / x.size()], place = x[j % x.size()] + (layer.x.empty() ? 0 : points / 512),
                         edge = 6 + points / 128;
            if (std::abs(place) > edge + 1e-9) {
                ASSERT_TRUE(std::isnan(data.value.values[j])) << j;
            } else if (std::abs(place) < edge - 0.1) {
                ASSERT_NEAR(data.value.values[j], std::exp(-std::pow(place - 1, 2)), 2e-3) << j;
            }
        }
    }
    const LayerData one = load(*point, {.data = "last_density", .index = {"2", "0", ":"}});
    ASSERT_EQ(one.axes[0].values.size(), 256);
    EXPECT_EQ(
        one.axes[0]
            .values[static_cast<std::size_t>(std::ranges::max_element(one.value.values) - one.value.values.begin())],
        1);

    export_data({.result = point, .output = folder / "map.csv", .view = View{.layers = {map}}});
    const auto rows = split(read_file(folder / "map.csv"), '\n');
    EXPECT_THAT(rows.at(1 + 2 * 4096 + 144), testing::StartsWith("1,256,"));
    EXPECT_THAT(
        refusal([&] { export_data({.result = point, .output = folder / "map.vti", .view = View{.layers = {map}}}); }),
        HasSubstr("different grids"));
}

TEST_F(TrueViews, ALargeMapKeepsEveryLonePeakAndDipAndThoseOfADifference) {
    constexpr std::size_t columns = 20'000;
    std::vector<double> entries(3 * columns, 5);
    std::mt19937 random(1);
    for (std::size_t k = 0; k < 120; ++k) entries[500 * k + 100 + random() % 300] = k % 2 == 0 ? 9 : 1;
    const auto first = matrix_of(columns, entries);
    const Layer layer{.type = Type::image, .data = "evaluated"};
    const LayerData data = load(*first, layer);
    EXPECT_LE(data.axes[0].values.size(), 2048);
    EXPECT_EQ(std::ranges::count(data.value.values, 9), 60);
    EXPECT_EQ(std::ranges::count(data.value.values, 1), 60);

    // Beside a peak that both have.
    *(std::ranges::find(entries, 9) + 1) = 6;
    const LayerData difference =
        load_difference(*matrix_of(columns, entries, "other.h5"), {}, *first, {}, {.layers = {layer}}, layer);
    EXPECT_EQ(std::ranges::max(difference.value.values), 1);
}

TEST_F(TrueViews, AVolumeWithAnUnevenAxisHasItsCloudWhereItIs) {
    const auto result =
        result_of(gp_project("points = [32, 8, 8]\nlengths = [8, 8, 8]\ninitial = '2 + cos(pi*(x - 2)/4)'\nduration = "
                             "1e-9\ndt = 1e-9\nsaves = 1"));
    const LayerData data = load(*result, {.type = Type::volume, .data = "abs2(field)", .x = "x^3"});
    const auto& x = data.axes[0].values;
    ASSERT_TRUE(is_even(x));
    ASSERT_EQ(data.value.values.size(), 64 * x.size());
    EXPECT_NEAR(
        x[static_cast<std::size_t>(std::ranges::max_element(data.value.values) - data.value.values.begin()) % x.size()],
        8, 2);
}

TEST(Resampler, LeavesASlopeAsItIsInAnyOrderOfThePoints) {
    std::vector<double> points;
    for (int j = 1000; j >= 0; --j) points.push_back(j == 3 ? std::nan("") : j);
    const std::vector<double> centres = cell_centres(0, 1000, 100);
    const auto shown = Resampler(points, centres).of({.values = points}, 1).values;
    EXPECT_TRUE(std::ranges::equal(std::span(shown).subspan(1, 98), std::span(centres).subspan(1, 98)));
}

}  // namespace
}  // namespace orrery::test
