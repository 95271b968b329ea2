#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>

#include "app/views/layer_data.hpp"
#include "models/views/reduced_picture.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// The live state of a run that is stopped before its first step.
class FirstLook {
public:
    explicit FirstLook(const Project& project) {
        const auto kept = std::make_shared<Kept>();
        const std::atomic<bool> stop = true;
        EXPECT_EQ(run_project(project, {.stop = &stop}, {kept.get()}).error, "");
        for (const auto& [name, picture] : kept->pictures) bytes += picture->bytes.size();
        result_ = std::make_shared<const Result>(std::make_shared<const Catalogue>(project.text, kept->datasets(), ""),
                                                 kept, kept->pictures);
    }

    /// The first layer of one of the model's own views.
    [[nodiscard]] LayerData shown(const std::string& title, const std::vector<double>& x_range = {}) const {
        View view = *std::ranges::find(result_->presentation().views, title, &View::title);
        view.x_range = x_range;
        return load_layer(*result_, view, view.layers[0], {});
    }

    std::size_t bytes = 0;

private:
    struct Kept : MemoryResult {
        [[nodiscard]] bool shows_pictures() const override { return true; }
        void picture(const std::string& name, const std::shared_ptr<const Array>& values) override {
            pictures[name] = values;
        }

        Pictures pictures;
    };

    std::shared_ptr<const Result> result_;
};

/// The coordinates of a value of a layer on a grid, x first.
std::vector<double> place_of_value(const LayerData& data, std::size_t index) {
    std::vector<double> place;
    for (const Series& axis : data.axes) {
        place.push_back(axis.values[index % axis.values.size()]);
        index /= axis.values.size();
    }
    return place;
}

std::vector<double> place_of_peak(const LayerData& data) {
    return place_of_value(
        data, static_cast<std::size_t>(std::ranges::max_element(data.value.values) - data.value.values.begin()));
}

constexpr const char* unchecked =
    "duration = 1\ndt = 1\nsaves = 1\n[compute]\naccept = ['step', 'resolution', 'edge']\n";

TEST(ReducedPictures, TheirShapeTellsTheSpacingOfTheirNodes) {
    for (std::size_t extent = 1; extent < 200; ++extent) {
        for (std::size_t most = 1; most < 70; ++most) {
            const Shape nodes = reduced_shape({extent, 3}, most), spacing = spacing_of_nodes(nodes, {extent, 3});
            ASSERT_LE(count_of(nodes), most);
            ASSERT_EQ(nodes[0], divide_up(extent, spacing[0]));
        }
    }
    const Array nodes({3}, std::vector{1.0, 2.0, 3.0});
    EXPECT_THAT(to_doubles(sliced_as(nodes, {11}, {{0, 11}})), testing::ElementsAre(1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3));
}

TEST(ReducedPictures, StayUnderFourMegabytesOnLargeGrids) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Variable skipped("STAND_IN_SKIP", "*");
    for (const char* grid :
         {"points = [2048, 2048]\nlengths = [1, 1]\ncomponents = 2", "points = [4096, 4096]\nlengths = [1, 1]",
          "points = [256, 256, 256]\nlengths = [1, 1, 1]"}) {
        const FirstLook look(gp_project(fmt::format("{}\ninitial = 1\nstore = []\n{}", grid, unchecked),
                                        {"compute.backend=cuda", "compute.precision=float32"}));
        EXPECT_GT(look.bytes, 2'000'000) << grid;
        EXPECT_LT(look.bytes, 4'000'000) << grid;
    }
}

class LivePictures : public OnEveryBackend {};

// The grids have a spacing of 1, and an origin of 0.
TEST_P(LivePictures, AMapKeepsOnePointsPeakAndDipThePhaseAndTheSpectrum) {
    const FirstLook look(project(fmt::format(R"toml(points = [1024, 512]
lengths = [1024, 512]
origin = [0, 0]
initial = "(1 + 2*(hypot(x - 301, y - 77) < 0.5) - (hypot(x - 1023, y - 5) < 0.5))*exp(2*pi*i*(37*x/1024 - 9*y/512))"
{})toml",
                                             unchecked)));
    EXPECT_LT(look.bytes, 4'000'000);
    const LayerData density = look.shown("Density"), phase = look.shown("Phase"),
                    spectrum = look.shown("Momentum density");
    EXPECT_THAT(density.window, testing::ElementsAre(Slice{0, 512, 2}, Slice{0, 512}));
    EXPECT_NEAR(std::ranges::max(density.value.values), 9, 1e-4);
    EXPECT_EQ(std::ranges::min(density.value.values), 0);
    EXPECT_THAT(place_of_peak(density), testing::ElementsAre(302, 77));
    EXPECT_THAT(place_of_peak(look.shown("Density", {301.1, 301.2})), testing::ElementsAre(302, 77));

    constexpr double turn = 2 * std::numbers::pi;
    double error = 0;
    for (std::size_t j = 0; j < phase.value.values.size(); ++j) {
        const auto place = place_of_value(phase, j);
        const double wanted = turn * (37 * place[0] / 1024 - 9 * place[1] / 512);
        if (phase.value.weights[j] > 0)
            error = std::max(error, std::abs(std::remainder(phase.value.values[j] - wanted, turn)));
    }
    EXPECT_LT(error, 1e-4);

    EXPECT_NEAR(std::ranges::max(spectrum.value.values) / std::pow((1024 * 512 + 1) / turn, 2), 1, 1e-4);
    EXPECT_NEAR(place_of_peak(spectrum)[0], turn * 38 / 1024, 1e-12);
    EXPECT_NEAR(place_of_peak(spectrum)[1], turn * -9 / 512, 1e-12);
}

TEST_P(LivePictures, AVolumeKeepsAPeakAndTheMapOfItsSpectrumIsOfOnePlane) {
    // The stronger wave lies in the plane beside kz = 0.
    const FirstLook look(project(fmt::format(R"toml(points = [64, 64, 128]
lengths = [64, 64, 128]
origin = [0, 0, 0]
initial = "exp(2*pi*i*5*x/64) + 3*exp(-2*pi*i*z/128) + 20*(abs(x) + abs(y - 9) + abs(z - 127) < 0.5)"
{})toml",
                                             unchecked)));
    EXPECT_LT(look.bytes, 4'000'000);
    const LayerData density = look.shown("Density slices"), spectrum = look.shown("Momentum density");
    constexpr double turn = 2 * std::numbers::pi;
    EXPECT_NEAR(std::ranges::max(density.value.values), std::norm(21.0 + std::polar(3.0, turn / 128)), 1e-3);
    EXPECT_THAT(place_of_peak(density), testing::ElementsAre(0, 9, 126));
    EXPECT_NEAR(std::ranges::max(spectrum.value.values) * std::pow(turn, 3) / std::pow(64 * 64 * 128, 2), 1, 1e-3);
    EXPECT_NEAR(place_of_peak(spectrum)[0], turn * 5 / 64, 1e-12);
}

TEST_P(LivePictures, ACustomKernelsSecondArrayKeepsItsPeak) {
    const FirstLook look(project(R"(steps = 1
saves = 1
array = [{ name = 'a', shape = [3], fill = 7 }, { name = 'u', shape = [701, 900], fill = '-5 + (hypot(i0 - 699, i1 - 3) < 0.5)' }]
formula.u = 'u')",
                                 "custom-kernel"));
    EXPECT_LT(look.bytes, 2'000'000);
    const LayerData map = look.shown("u");
    EXPECT_EQ(std::ranges::count(map.value.values, -4), 1);
    EXPECT_EQ(std::ranges::count(map.value.values, -5), map.value.values.size() - 1);
    EXPECT_NEAR(place_of_peak(map)[0], 3, 1);
    EXPECT_NEAR(place_of_peak(map)[1], 699, 1);
}

// The self-test has the kernel on the stand-in, which is slow on grids this large.
ORRERY_INSTANTIATE(LivePictures, "vulkan");

}  // namespace
}  // namespace orrery::test
