#include <QComboBox>
#include <QPlainTextEdit>
#include <QSlider>
#include <QTabBar>
#include <QTableView>

#include "tests/gui/window_fixture.hpp"
#include "ui/setup/field.hpp"

namespace orrery::test {
namespace {

TEST_F(Window, AUsersDay) {
    start_window();
    click("Polariton flow");
    settle();
    const std::string example = project_text();
    EXPECT_EQ(shown(), "Initial state");
    EXPECT_NEAR(value_in("Density", 0, 0), 1, 1e-6);

    type_into("setup.nonlinearity", "gg*abs2(psi)");
    settle();
    EXPECT_THAT(named<QListWidget>("problems").item(0)->text().toStdString(), HasSubstr("setup.nonlinearity: `gg`"));
    EXPECT_TRUE(
        static_cast<ui::Field*>(named<ui::TextBox>("setup.nonlinearity").parentWidget())->error_label()->isVisible());
    press(Qt::Key_F5);
    wait_for_status("Not run");
    press(Qt::Key_Z, Qt::ControlModifier);
    settle();
    EXPECT_EQ(project_text(), example);
    EXPECT_EQ(named<QListWidget>("problems").count(), 0);

    start_endless_run();
    click("Stop");
    wait_for_status("Stopped");
    type_into("setup.duration", "4");
    run();
    const double slow = value_in("Density", -13, 0);
    type_into("parameters.fast", "2*pi*12/96");
    run();
    EXPECT_EQ(shown(), "Run 3");
    const double fast = value_in("Density", -13, 0);

    select_runs({0, 1});
    EXPECT_EQ(named<QPlainTextEdit>("differences").toPlainText(),
              "parameters.fast\n  Run 3: 2*pi*12/96\n  Run 2: 2*pi*24/96");
    EXPECT_EQ(view("Density along the flow").drawing()->curves.size(), 2);
    click("Difference");
    settle();
    EXPECT_GT(std::abs(fast - slow), 0.01);
    EXPECT_NEAR(value_in("Density", -13, 0), fast - slow, 1e-4);
    named<QSlider>("timeline").setValue(15);  // In the first stage, which the two runs share.
    settle();
    EXPECT_EQ(named<QLabel>("time").text(), "t = 2   15/60");
    EXPECT_EQ(value_in("Density", -13, 0), 0);
    select_runs({0});
    click("Newest frame");

    choose_in(view("Momentum density"), {"Colour map", "heat"});
    turn_wheel(view("Density"), view("Density").rect().center(), 3);
    press(Qt::Key_E, Qt::ControlModifier);
    named<QComboBox>("format").setCurrentText("PDF figure");
    will_choose_file(folder / "wake g=0.5");
    click("Export…");
    EXPECT_TRUE(read_file(folder / "wake g=0.5.pdf").starts_with("%PDF"));

    will_choose_file(folder / "wake");
    press(Qt::Key_S, Qt::ControlModifier);
    settle();
    EXPECT_FALSE(window->isWindowModified());
    EXPECT_THAT(read_file(folder / "wake.orrery"), HasSubstr("# wave numbers of the pump"));
    const auto views = workspace().views.all();

    EXPECT_TRUE(window->close());

    start_window();
    ASSERT_TRUE(window->files().open(folder / "wake.orrery"));
    settle();
    EXPECT_EQ(workspace().views.all(), views);
    EXPECT_FALSE(views[0].x_range.empty());
    EXPECT_EQ(named<QListWidget>("runs").count(), 3);
    EXPECT_EQ(shown(), "Run 3");

    EXPECT_EQ(value_in("Density", -13, 0), fast);

    EXPECT_TRUE(workspace().queue.is_idle());
}

TEST_F(Window, EveryExampleHasAThumbnailRunsAndFillsAllItsViews) {
    for (const EmbeddedProject& example : examples()) {
        SCOPED_TRACE(example.name);
        EXPECT_FALSE(QImage(":/thumbnails/" + QString::fromStdString(example.name) + ".png").isNull());
        write_example_data(example, folder / "");
        open(std::string(example.text), example.name + ".orrery");
        named<QComboBox>("device").setCurrentText("CPU");
        run();
        auto& pages = named<QTabBar>("pages");
        for (int page = 0; page < pages.count(); ++page) {
            turn_to(pages.tabText(page));
            EXPECT_TRUE(!canvases().isEmpty() ||
                        std::ranges::any_of(window->findChildren<QTableView*>(), [](const QTableView* table) {
                            return table->isVisible() && table->model()->rowCount() > 0;
                        }));
            for (ui::Canvas* canvas : canvases()) {
                SCOPED_TRACE(canvas->accessibleName().toStdString());
                ASSERT_FALSE(canvas->drawing()->problem) << canvas->drawing()->problem->what();
                const QImage image = canvas->grab(canvas->figure()->area.toRect()).toImage();
                int coloured = 0;
                for (int k = 0; k < image.width() * image.height(); ++k)
                    coloured += image.pixelColor(k % image.width(), k / image.width()).saturation() > 60 ? 1 : 0;
                EXPECT_GT(coloured, 80);
            }
        }
    }
}

}  // namespace
}  // namespace orrery::test
