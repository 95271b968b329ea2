#include <QImageReader>
#include <QProcess>
#include <QXmlStreamReader>
#include <random>

#include "compute/system/files.hpp"
#include "tests/gui/window_fixture.hpp"
#include "ui/drawing/contours.hpp"
#include "ui/drawing/trace.hpp"

namespace orrery::test {
namespace {

QStringList labels_of(const ui::Ticks& ticks) {
    QStringList labels{ticks.title};
    for (const auto& tick : ticks.ticks) labels.append(tick.label);
    labels.removeAll("");
    return labels;
}

TEST(Ticks, AreRoundAndInReadableUnits) {
    EXPECT_EQ(labels_of(ui::ticks_of({"", "λ", "m", {7.9e-7, 8.7e-7}}, 5)).join('|'), "λ (nm)|800|820|840|860");
    EXPECT_EQ(labels_of(ui::ticks_of({"", "t", "s", {-2.1e-12, 2.1e-12}}, 5)).join('|'), "t (ps)|−2|−1|0|1|2");
    EXPECT_EQ(labels_of(ui::ticks_of({"", "n", "1", {-3.2, -0.5}, Scale::log}, 4)).join('|'), "n|10⁻³|10⁻²|10⁻¹");
    EXPECT_EQ(labels_of(ui::ticks_of({.symbol = "rank", .range = {-0.1, 2.1}, .is_whole = true}, 6)).join('|'),
              "rank|0|1|2");
    std::mt19937 random(3);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int trial = 0; trial < 500; ++trial) {
        const double low = uniform(random) * std::pow(10, 30 * uniform(random)),
                     high = low + std::abs(low) * std::pow(10, 5 * uniform(random) - 3);
        const QStringList labels = labels_of(ui::ticks_of({.range = {low, high}}, 5));
        EXPECT_GE(labels.size(), 2) << low << " " << high;
        EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size()) << labels.join(' ').toStdString();
    }
}

TEST(Trace, DownsamplesToScreenWidthAndLosesNoPeakAndNoGap) {
    std::mt19937 random(5);
    std::normal_distribution<double> normal;
    LayerData data{.axes = {{}}};
    for (int j = 0; j < 300'000; ++j) {
        data.axes[0].values.push_back(j);
        data.value.values.push_back(j >= 150'000 && j < 160'000 ? NAN : normal(random));
    }
    const ui::Trace trace(data, Layer::Type::line);
    for (int trial = 0; trial < 20; ++trial) {
        const auto first = static_cast<std::size_t>(1 + random() % 140'000),
                   last = static_cast<std::size_t>(170'000 + random() % 120'000);
        const ui::Curve curve =
            trace
                .curves({}, {.range = {1.0 * static_cast<double>(first), 1.0 * static_cast<double>(last)}},
                        Scale::linear, 500)
                .at(0);
        ASSERT_EQ(curve.pieces.size(), 2);
        ui::Range drawn;
        for (const QPointF& point : curve.pieces[0] + curve.pieces[1]) drawn.include(point.y());
        const ui::Range wanted = ui::range_of(std::span(data.value.values).subspan(first, last - first + 1));
        EXPECT_LE(drawn.low, wanted.low);
        EXPECT_GE(drawn.high, wanted.high);
        EXPECT_LE((curve.pieces[0] + curve.pieces[1]).size(), 2100);
    }
}

TEST(Contours, OfAConeAreCirclesAlsoOnUnevenAxes) {
    LayerData grid{.axes = {{}, {}}, .on_grid = true};
    for (int j = -40; j <= 40; ++j) grid.axes[0].values.push_back(std::sinh(j / 25.0));
    for (int j = -30; j <= 30; ++j) grid.axes[1].values.push_back(j / 15.0);
    for (const double y : grid.axes[1].values) {
        for (const double x : grid.axes[0].values) grid.value.values.push_back(std::hypot(x, y));
    }
    const auto curves = ui::contours_of(grid, {1.25}, {grid.value, {}, {}, {}}, {}, false);
    ASSERT_EQ(curves.at(0).pieces.size(), 1);
    EXPECT_GT(curves[0].pieces[0].size(), 100);
    for (const QPointF& point : curves[0].pieces[0]) EXPECT_NEAR(std::hypot(point.x(), point.y()), 1.25, 2e-3);
}

/// `orrery export`, with no display.
class Figures : public testing::Test {
protected:
    void SetUp() override {
        const std::string views =
            "[[view]]\ntitle = '<a> & ψ'\nlayer = [{ type = 'image', data = 'abs2(field)', colormap = 'grey' }]\n"
            "[[view]]\nlayer = [{ type = 'surface', data = 'abs2(field)' }]\n[[view]]\nlayer = [{ data = 'energy' }]";
        ASSERT_EQ(Child({"run", folder.write("p.orrery", free_cloud + views)}).wait(), 0);
    }

    std::string exported(const std::string& name, std::vector<std::string> flags, int status = 0) {
        flags.insert(flags.begin(), {"export", folder / "p.h5", "-o", folder / name});
        Child child(flags);
        EXPECT_EQ(child.wait(), status) << child.errors();
        return child.errors();
    }

    std::string output_of(const QString& program, QStringList arguments, const std::string& name) {
        QProcess process;
        process.start(program, arguments.replaceInStrings("FILE", (folder / name).c_str()));
        process.waitForFinished(-1);
        return process.readAllStandardOutput().toStdString();
    }

    Folder folder;
    Variable no_display{"DISPLAY", ""};
};

TEST_F(Figures, APictureHasItsSizeAndTheCloudWhereItIs) {
    EXPECT_EQ(exported("a.png", {"--size", "960x640", "--bare"}), "");
    const QImage image((folder / "a.png").c_str());
    ASSERT_EQ(image.size(), QSize(960, 640));
    QPointF sum;
    double weight = 0;
    for (int k = 0; k < 960 * 640; ++k) {
        const double bright = qGray(image.pixel(k % 960, k / 960)) > 128 ? 1 : 0;
        sum += bright * QPointF(k % 960 + 0.5, k / 960 + 0.5);  // NOLINT(bugprone-integer-division)
        weight += bright;
    }
    EXPECT_NEAR(sum.x() / weight, 40 * (1.5 + 12.125), 1);
    EXPECT_NEAR(sum.y() / weight, 40 * 7.875, 1);
    exported("b.png", {"--size", "86mm", "--dpi", "300"});
    EXPECT_EQ(QImageReader((folder / "b.png").c_str()).size().width(), 1016);
}

TEST_F(Figures, AMatrixHasNoShadesBetweenItsEntries) {
    std::string board;
    for (int k = 0; k < 50 * 50; ++k) board += std::to_string((k / 50 + k) % 2) + (k % 50 == 49 ? "\n" : ",");
    folder.write("board.csv", board);
    const std::string project = "format = 1\nmodel = 'assignment'\n[setup]\ncosts = 'board.csv'\n";
    ASSERT_EQ(Child({"run", folder.write("p.orrery", project), "--force"}).wait(), 0);
    exported("a.png", {"--size", "500x500", "--bare"});
    const QImage image((folder / "a.png").c_str());
    ASSERT_EQ(image.size(), QSize(500, 500));
    // Each cell of 10 × 10 pixels has the colour of its corner, but where the 50 chosen ones are marked.
    int alike = 0;
    for (int y = 0; y < 500; ++y) {
        for (int x = 0; x < 500; ++x) alike += image.pixel(x, y) == image.pixel(x - x % 10, y - y % 10) ? 1 : 0;
    }
    EXPECT_GE(alike, (2500 - 50) * 100);
    EXPECT_NE(image.pixel(0, 0), image.pixel(10, 0));
}

TEST_F(Figures, VectorFiguresHaveTheirWidthAndKeepTextAsText) {
    exported("a.pdf", {"--size", "86x60mm"});
    EXPECT_THAT(output_of("pdfinfo", {"FILE"}, "a.pdf"), HasSubstr("244 x 170 pts"));
    EXPECT_THAT(output_of("pdftotext", {"FILE", "-"}, "a.pdf"), AllOf(HasSubstr("<a> & ψ"), HasSubstr("t=1")));
    exported("a.svg", {});
    QXmlStreamReader svg(QByteArray::fromStdString(read_file(folder / "a.svg")));
    QStringList texts;
    while (!svg.atEnd()) {
        if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text")
            texts.append(svg.readElementText());
    }
    EXPECT_FALSE(svg.hasError());
    EXPECT_TRUE(texts.join("").contains("<a> & ψ"));
}

TEST_F(Figures, AMovieAndNumberedPicturesHaveEveryFrame) {
    exported("a.mp4", {"--size", "321x241", "--fps", "10", "--view", "1"});
    EXPECT_EQ(
        output_of("ffprobe",
                  {"-v", "error", "-show_entries", "stream=codec_name,r_frame_rate,nb_frames", "-of", "csv", "FILE"},
                  "a.mp4"),
        "stream,h264,10/1,5\n");
    exported("a.png", {"--size", "320x240", "--frame", "all"});
    EXPECT_NE(read_file(folder / "a-0000.png"), read_file(folder / "a-0004.png"));
    const Variable no_ffmpeg("PATH", "/nowhere");
    EXPECT_THAT(exported("b.mp4", {}, 2), HasSubstr("ffmpeg"));
}

TEST_F(Figures, WithoutOpenGlOnlyScenesAreMissing) {
    const Variable no_driver("__EGL_VENDOR_LIBRARY_FILENAMES", "/nowhere");
    exported("map.png", {});
    exported("chart.png", {"--view", "2"});
    EXPECT_THAT(exported("scene.png", {"--view", "1"}, 2), HasSubstr("OpenGL"));
    EXPECT_FALSE(fs::exists(folder / "scene.png"));
}

}  // namespace
}  // namespace orrery::test
