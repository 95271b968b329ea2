#include <QClipboard>
#include <QComboBox>
#include <QSlider>
#include <QSpinBox>
#include <QTableView>
#include <QTest>
#include <random>

#include "app/views/project_views.hpp"
#include "app/views/view_keys.hpp"
#include "tests/gui/window_fixture.hpp"
#include "ui/views/view_board.hpp"

namespace orrery::test {
namespace {

using Views = Window;

TEST_F(Views, TheTimelineScrubsAndPlaysAllViews) {
    run();
    for (int frame = 0; frame <= 4; ++frame) {
        named<QSlider>("timeline").setValue(frame);
        settle();
        EXPECT_NEAR(value_in("Density", 1, -0.5), cloud_density(1, -0.5, frame / 4.0), 1e-5);
        EXPECT_EQ(view("Energy").drawing()->time_cursor, frame / 4.0);
    }
    std::set<QString> seen;
    QObject::connect(&view("Phase"), &ui::Canvas::redrawn, [&] { seen.insert(view("Phase").drawing()->caption); });
    click("Play or pause");
    wait_until([&] { return seen.contains("t = 1"); });
    EXPECT_THAT(seen, ElementsAre("t = 0", "t = 0.25", "t = 0.5", "t = 0.75", "t = 1"));
    window.reset();
}

TEST_F(Views, ZoomPanAndBoxKeepThePointUnderTheCursorAndLinkedViewsFollow) {
    ui::Canvas& map = view("Density");
    const QPointF point(2, -1), place = map.figure()->place(point);
    turn_wheel(map, place, 4);
    settle();
    EXPECT_NEAR(map.figure()->x.span(), 24 / std::pow(1.25, 4), 1e-9);
    EXPECT_LT((map.figure()->place(point) - place).manhattanLength(), 12);
    const QPointF before = map.figure()->point_at(place);
    drag(map, place, place + QPointF(30, 20));
    settle();
    EXPECT_LT((map.figure()->place(before) - place - QPointF(30, 20)).manhattanLength(), 12);
    drag(map, map.figure()->place({0, 1}), map.figure()->place({2, -1}), Qt::ShiftModifier);
    settle();
    EXPECT_NEAR(view("Phase").figure()->x.high, 2, 1e-9);
    EXPECT_NEAR(view("Phase").figure()->y.low, -1, 1e-9);
    EXPECT_GT(view("Momentum density").figure()->x.span(), 20);
    EXPECT_FALSE(window->isWindowModified());
    map.setFocus();
    press(Qt::Key_Home);
    settle();
    EXPECT_DOUBLE_EQ(view("Phase").figure()->x.span(), 24);
}

TEST_F(Views, LineCutsAndPinnedPointsBecomeChartsOfTheRightNumbers) {
    run();
    choose_in(view("Density"), {"Pin"}, QPointF(1, 0.5));
    const QPolygonF history = view("Pinned points").drawing()->curves.at(0).pieces.at(0);
    EXPECT_EQ(history.size(), 5);
    for (const QPointF& point : history) EXPECT_NEAR(point.y(), cloud_density(1, 0.5, point.x()), 1e-9);
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(project_text(), text);
    settle();

    ui::Canvas& map = view("Density");
    drag(map, map.figure()->place({-1, -2}), map.figure()->place({2, 2}), Qt::ControlModifier);
    settle();
    const QPolygonF cut = view("Line cut").drawing()->curves.at(0).pieces.at(0);
    EXPECT_NEAR(cut.back().x(), 5, 1e-5);
    for (const QPointF& point : cut)
        EXPECT_NEAR(point.y(), cloud_density(-1 + 0.6 * point.x(), -2 + 0.8 * point.x(), 1), 0.01);
}

TEST_F(Views, APinStaysInPlaceOnAnotherGridAndADifferenceNeedsTheSameTime) {
    run();
    choose_in(view("Density"), {"Pin"}, QPointF(1, 0.5));
    type_into("setup.points", "192, 128");
    run();
    for (const QPointF& point : view("Pinned points").drawing()->curves.at(0).pieces.at(0))
        EXPECT_NEAR(point.y(), cloud_density(1, 0.5, point.x()), 1e-9);
    type_into("setup.duration", "2");
    run();
    select_runs({0, 1});
    click("Difference");
    settle();
    EXPECT_THAT(view("Density").drawing()->problem.value().what(), HasSubstr("nearest is at t = 1"));
    named<QSlider>("timeline").setValue(2);
    settle();
    EXPECT_NEAR(value_in("Density", 1, 0), 0, 1e-12);
}

TEST_F(Views, SplitMaximiseCloseAndResizeAreSavedAndCanBeReset) {
    choose_in(view("Phase"), {"Split right"});
    EXPECT_EQ(canvases().size(), 5);
    click("Close view", view("Momentum density").parentWidget());
    EXPECT_GT(view("Energy").width(), 2 * view("Density").width());
    auto& board = *window->findChild<ui::ViewBoard*>();
    drag(board, {100, board.height() / 2.0}, {100, board.height() * 0.7});
    EXPECT_GT(view("Density").height(), 2 * view("Energy").height());
    click("Maximise or restore", view("Energy").parentWidget());
    EXPECT_EQ(canvases().size(), 1);
    press(Qt::Key_S, Qt::ControlModifier);
    EXPECT_THAT(views_of(parse_toml(read_file(file), ""), workspace().view_state.first().result.get(), "")[0].cell,
                ElementsAre(0, 0, 1.4, 1));
    choose({"View", "Reset views"});
    EXPECT_EQ(project_text(), text);
}

TEST_F(Views, EveryDatasetDrawsAsEveryTypeThatIsOfferedForIt) {
    for (const std::string grid : {"points = [12]\nlengths = [6]\nstore = ['field', 'g1', 'g2']",
                                   "points = [12, 8]\nlengths = [6, 6]\nstore = ['field', 'vortices']",
                                   "points = [8, 6, 4]\nlengths = [6, 6, 6]\nstore = ['field', 'column_density']"}) {
        const bool is_line = grid.find("g1") != std::string::npos;
        open(gp_text(grid + "\ncomponents = 2\ntrajectories = 2\nduration = 1\ndt = 0.5\nsaves = 2\ninitial = '" +
                     (is_line ? "1 + x" : "x - 0.1 + i*(y - 0.1)") + "'\n[compute]\naccept = ['resolution', 'edge']"));
        run();
        const auto result = workspace().view_state.first().result;
        for (const std::string& name : result->names()) {
            for (const Layer::Type type : types_for(*result, name)) {
                if (type == Layer::Type::table) continue;
                ui::PlotRequest request = workspace().view_state.request_for(view_of(*result, name, type));
                request.size = {200, 150};
                const auto drawing = ui::PlotBuilder().build_drawing(request);
                EXPECT_FALSE(drawing->problem) << name << " as " << name_of(type) << ": " << drawing->problem->what();
            }
        }
    }
}

TEST_F(Views, TheMenuAndTheSettingsChangeAViewAndWrongSettingsAreMarked) {
    run();
    choose_in(view("Density"), {"Lock range"});
    click("First frame");
    settle();
    EXPECT_NEAR(view("Density").drawing()->bar->plot_axis.range.high, 0.5, 1e-6);
    choose_in(view("Density"), {"Scale", "db"});
    choose_in(view("Phase"), {"Part", "imag"});
    EXPECT_NEAR(value_in("Phase", 1, 0), std::exp(-0.5) * std::sin(1.5), 1e-5);

    const std::string before = project_text();
    choose_in(view("Phase"), {"Settings"});
    type_into("view.0.layer.0.data", "v*i*abs2(shown_field)");
    settle();
    EXPECT_NEAR(value_in("Phase", 1, 0), 1.5 * std::exp(-1), 1e-5);
    type_into("view.0.layer.0.range", "2, 1");
    click("OK");
    EXPECT_THAT(named<ui::TextBox>("view.0.layer.0.range").accessibleDescription().toStdString(),
                HasSubstr("lower end first"));
    click("Cancel");
    EXPECT_EQ(project_text(), before);
}

TEST_F(Views, SelectorsPickAComponentATrajectoryOrTheMean) {
    open(
        gp_text("points = [8, 8]\nlengths = [8, 8]\ncomponents = 2\ntrajectories = 2\ninitial = [1, 3]\ninitial_noise "
                "= 0.1\nduration = 1\ndt = 1\nsaves = 1\nstore = ['field']"));
    run();
    named<QSpinBox>("component").setValue(2);
    settle();
    const double mean = value_in("Density", 0, 0);
    std::vector<double> each;
    for (const int trajectory : {0, 1}) {
        named<QSpinBox>("trajectory").setValue(trajectory);
        settle();
        each.push_back(value_in("Density", 0, 0));
    }
    choose_data(view("Density"), "field", "image");
    EXPECT_NEAR(std::pow(value_in("field", 0, 0), 2), each[1], 1e-4);
    EXPECT_NEAR(mean, 9, 2);
    EXPECT_NE(each[0], each[1]);
    EXPECT_NEAR(mean, (each[0] + each[1]) / 2, 1e-4);
}

TEST_F(Views, ATableSortsCopiesAndMarksItsPickedRowInTheOtherViews) {
    open(
        gp_text("points = [64, 64]\nlengths = [16, 16]\ninitial = '(x - 1.1 + i*(y - 0.1))*exp(-(x^2 + "
                "y^2)/2)'\npotential = '(x^2 + y^2)/2'\n"
                "duration = 1\ndt = 0.01\nsaves = 4\nstore = ['field', 'vortices']\nvortex_region = 'x^2 + y^2 < 4'"));
    run();
    turn_to("Vortices");
    auto& table = *window->findChild<ui::ViewBoard*>()->findChild<QTableView*>();
    ASSERT_EQ(table.model()->rowCount(), 5);
    table.sortByColumn(0, Qt::DescendingOrder);
    wait_until([&] { return table.model()->index(1, 0).data() == "3"; });
    table.setFocus();
    table.selectRow(1);
    settle();
    EXPECT_EQ(workspace().view_state.position().frame, 3);
    const ui::Canvas& map = view("Phase and vortices");
    const auto& row = workspace().view_state.picked();
    EXPECT_NEAR(std::hypot(row.at("x"), row.at("y")), std::hypot(1.1, 0.1), 0.05);
    const QPointF on_ring = map.figure()->place({row.at("x"), row.at("y")}) + QPointF(7.5, -0.5);
    EXPECT_GT(view("Phase and vortices").grab().toImage().pixelColor(on_ring.toPoint()).red(), 230);
    press(Qt::Key_C, Qt::ControlModifier);
    settle();
    EXPECT_TRUE(QApplication::clipboard()->text().startsWith("row\tcomponent\tx\ty\tcharge\n3\t0\t"));
}

TEST_F(Views, ASceneTurnsAndItsSlidersMoveTheLevelAndTheSlices) {
    open(gp_text(
        "points = [16, 16, 16]\nlengths = [8, 8, 8]\ninitial = 'exp(-(x^2 + y^2 + z^2)/4)'\nduration = 1\ndt = 1\n"
        "[compute]\naccept = ['edge']"));
    const auto covered = [&] {
        const QImage& scene = view("Density").drawing()->scene;
        int pixels = 0;
        for (int k = 0; k < scene.width() * scene.height(); ++k)
            pixels += qAlpha(scene.pixel(k % scene.width(), k / scene.width())) > 128 ? 1 : 0;
        return pixels;
    };
    const double wide = covered();
    view("Density").parentWidget()->findChild<QSlider*>()->setValue(55);
    settle();
    EXPECT_NEAR(covered() / wide, std::log(0.55) / std::log(0.3), 0.04);  // A sphere's area scales with that.
    drag(view("Density"), {100, 100}, {140, 110});
    settle();
    EXPECT_EQ(view("Density slices").drawing()->camera.azimuth, -80);
    choose_in(view("Density"), {"Reset camera"});
    EXPECT_EQ(view("Density slices").drawing()->camera.azimuth, -60);
}

TEST_F(Views, ThePreviewAndTheClipboardHaveTheFigure) {
    run();
    choose_in(view("Energy"), {"Export"});
    named<QComboBox>("size").setCurrentText("wide");
    EXPECT_THAT(named<QLabel>("preview").text().toStdString(), HasSubstr("Write it like"));
    named<QComboBox>("size").setCurrentText("900x500");
    settle();
    EXPECT_FALSE(named<QLabel>("preview").pixmap().isNull());
    click("Copy picture");
    EXPECT_EQ(QApplication::clipboard()->image().size(), QSize(900, 500));
    named<QComboBox>("format").setCurrentText("CSV data");
    will_choose_file(folder / "e.1");
    folder.write("e.1.csv", "older");
    will_answer("Cancel");
    click("Export…");
    EXPECT_EQ(read_file(folder / "e.1.csv"), "older");
    will_choose_file(folder / "e.csv");
    click("Export…");
    EXPECT_TRUE(read_file(folder / "e.csv").starts_with("t,total,kinetic\n0,"));
}

TEST(Tiling, StaysWholeAndWithoutOverlapThroughAnySplitsMovesAndCloses) {
    std::mt19937 random(7);
    for (int trial = 0; trial < 100; ++trial) {
        std::vector<View> views(1 + random() % 7);
        for (int step = 0; step < 12; ++step) {
            const std::size_t index = random() % views.size();
            const Qt::Orientation direction = random() % 2 == 0 ? Qt::Horizontal : Qt::Vertical;
            const QRectF cell = ui::tiles_of(views, "")[index].cell;
            if (const auto turn = random() % 3; turn == 0 && views.size() > 1) {
                ui::close_view(views, index);
            } else if (turn == 1 && cell.left() > 0) {
                ui::move_edge(views, "", Qt::Horizontal, cell.left(), cell.left() + 0.07);
            } else {
                ui::split_view(views, index, direction, {});
            }
            QRectF whole;
            double area = 0;
            for (const ui::Tile& tile : ui::tiles_of(views, "")) {
                whole |= tile.cell;
                area += tile.cell.width() * tile.cell.height();
            }
            ASSERT_NEAR(area, whole.width() * whole.height(), 0.01) << trial;
        }
    }
}

}  // namespace
}  // namespace orrery::test
