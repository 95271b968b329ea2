#include <fmt/format.h>

#include "app/views/study/study_result.hpp"
#include "tests/support/support.hpp"
#include "ui/drawing/contours.hpp"
#include "ui/drawing/plot_builder.hpp"
#include "ui/drawing/trace.hpp"
#include "ui/export/figure_files.hpp"
#include "ui/views/canvas/overlay.hpp"

namespace orrery::test {
namespace {

using Type = Layer::Type;

class TruePictures : public testing::Test {
protected:
    /// A state, as it is at first.
    std::shared_ptr<const Result> result_of(const std::string& setup) {
        const Project project =
            gp_project("duration = 1e-30\ndt = 1e-30\nsaves = 1\n" + setup, {"compute.accept=['resolution', 'edge']"});
        EXPECT_EQ(run_project(project, {.output = folder / "r.h5", .force = true}, {}).error, "");
        return as_shown(Result::open(folder / "r.h5"), {});
    }

    static QImage picture_of(const std::shared_ptr<const Result>& result, const View& view) {
        return ui::figure_image({.result = result, .view = view, .size = {300, 200}, .bare = true}, {});
    }

    Folder folder;
};

TEST_F(TruePictures, ANarrowPeakShowsWhereItIsOnAnEvenOrUnevenAxis) {
    // A tenth of a pixel wide, or less.
    const auto result = result_of("points = [16384, 2]\nlengths = [4, 1e6]\ninitial = 'exp(-((x - 0.7)/0.001)^2/2)'");
    const auto expect_peak_at = [&](const std::string& x, const std::vector<double>& range, double share) {
        const QImage image = picture_of(
            result,
            {.x_range = range,
             .layers = {{.type = Type::image, .data = "abs2(field)", .x = x, .colour_map = Layer::ColourMap::grey}}});
        int brightest = 0;
        const auto light = [&](int column) { return qGray(image.pixel(column, 100)); };
        for (int column = 0; column < image.width(); ++column)
            brightest = light(column) > light(brightest) ? column : brightest;
        EXPECT_GT(light(brightest), 120) << x;
        EXPECT_NEAR(brightest, 300 * share, 1.5) << x;
    };
    expect_peak_at("", {}, 2.7 / 4);
    expect_peak_at("exp(5*x)", {}, std::exp(3.5 - 10));
    expect_peak_at("exp(5*x)", {30, 40}, (std::exp(3.5) - 30) / 10);
    expect_peak_at("1/(x + 2.001)", {0.3, 0.5}, (1 / 2.701 - 0.3) / 0.2);
}

TEST_F(TruePictures, ThePointerReadsTheTrueValueOfAnyPointOfASweepOverGrids) {
    const auto point = result_of(
        "points = ['n']\nlengths = ['12 + n/64']\ninitial = 'n*exp(-(x - 1)^2/2)'\nstore = "
        "['density']\n[parameters]\nn = 256\n"
        "[study]\nkind = 'sweep'\naxis = [{ key = 'parameters.n', values = [256, 512, 768] }]");
    const ui::PlotRequest request{
        .view = {.layers = {{.type = Type::image, .data = "last_density/n^2", .index = {":", "0", ":"}}}},
        .result = point,
        .size = {600, 400}};
    const auto drawing = ui::PlotBuilder().build_drawing(request);
    ASSERT_FALSE(drawing->problem) << drawing->problem->what();
    const ui::FigureLayout layout(*drawing, request.figure_style, {{}, request.size});
    for (const double n : {256, 512, 768}) {
        const QString text = ui::read_out(*drawing, layout, layout.place({1, n}))->text;
        EXPECT_NEAR(text.section("= ", -1).toDouble(), 1, 2e-3) << text.toStdString();
    }
}

TEST_F(TruePictures, ScenesLookTheSameAtAnyDensityInAnyBox) {
    const auto cloud = [&](double box) {
        return result_of(fmt::format(
            "points = [24, 24, 24]\nlengths = [{0}, {0}, {0}]\ninitial = 'exp(-50*(x^2 + y^2 + z^2)/{0}^2)'", box));
    };
    for (const Type type : {Type::isosurface, Type::volume, Type::slices, Type::surface, Type::contours}) {
        const QImage plain = picture_of(cloud(1), {.layers = {{.type = type, .data = "abs2(field)"}}});
        const auto small = cloud(1e-5);
        for (const char* data : {"1e21*abs2(field)", "1e45*abs2(field)", "1e-45*abs2(field)"}) {
            const QImage image = picture_of(small, {.layers = {{.type = type, .data = data}}});
            int unlike = 0;
            for (int k = 0; k < 300 * 200; ++k)
                unlike +=
                    std::abs(qGray(image.pixel(k % 300, k / 300)) - qGray(plain.pixel(k % 300, k / 300))) > 20 ? 1 : 0;
            EXPECT_LT(unlike, 30) << static_cast<int>(type) << " " << data;
        }
    }
}

TEST(Trace, KeepsThePeaksOfALineWhoseXGoesBackAndForth) {
    LayerData data{.axes = {{}}};
    for (int j = 0; j < 100'000; ++j) {
        data.axes[0].values.push_back(std::sin(j / 9000.0));
        data.value.values.push_back(j == 50'001 ? 7 : (j == 70'003 ? -4 : 0));
    }
    ui::Range drawn;
    const auto curves = ui::Trace(data, Type::line).curves({}, {.range = {-1, 1}}, Scale::linear, 500);
    for (const QPointF& point : curves.at(0).pieces.at(0)) drawn.include(point.y());
    EXPECT_EQ(std::pair(drawn.low, drawn.high), std::pair(-4.0, 7.0));
}

TEST(Trace, KeepsThePointsThatAZoomTellsApartBesideAnOutlier) {
    LayerData data{.axes = {{}}};
    for (int j = 0; j < 10'000; ++j) {
        data.axes[0].values.push_back(0.5);
        data.value.values.push_back(j == 0 ? 1e9 : j % 10);
    }
    const auto curves = ui::Trace(data, Type::points).curves({}, {}, Scale::linear, 500, nullptr, {0, 10});
    EXPECT_EQ(curves.at(0).pieces.at(0).size(), 11);
}

TEST(Contours, DoNotFollowTheEdgeOfMissingValues) {
    LayerData grid{.axes = {{.values = {0, 1, 2, 3}}, {.values = {0, 1, 2}}}, .on_grid = true};
    grid.value.values = {0, 2, 2, NAN, 0, 2, 2, NAN, 0, 2, 2, NAN};
    const auto curves = ui::contours_of(grid, {1}, {grid.value, {}, {}, {}}, {}, false);
    ASSERT_EQ(curves.at(0).pieces.size(), 1);
    EXPECT_EQ(curves[0].pieces[0][0].x(), 0.5);
}

}  // namespace
}  // namespace orrery::test
