#include <QCheckBox>
#include <QComboBox>
#include <QSlider>
#include <QTableWidget>

#include "app/project/new_projects.hpp"
#include "compute/system/files.hpp"
#include "tests/gui/window_fixture.hpp"
#include "ui/drawing/math_text.hpp"

namespace orrery::test {
namespace {

using Workbench = Window;

TEST_F(Workbench, ParametersShowValueAndDescriptionAndASliderLeavesAFormulaAlone) {
    open(new_project(find_model("pulse")) +
         "[parameters]\nlength = '15 cm'  # of the fibre\narea = 'length^2/2'\nturn = '2*pi'\n");
    EXPECT_EQ(named<QLabel>("value of length").text(), "150 mm");
    EXPECT_EQ(named<QLabel>("value of area").text(), "0.01125 m^2");
    EXPECT_EQ(named<ui::TextBox>("description of length").text(), "of the fibre");
    type_into("description of area", "half a square");
    EXPECT_THAT(project_text(), HasSubstr("area = 'length^2/2'  # half a square\n"));
    EXPECT_FALSE(named<QSlider>("slider length").isVisible());
    click("Slider for length");
    EXPECT_TRUE(named<QSlider>("slider length").isVisible());
    EXPECT_FALSE(named<QSlider>("slider turn").isEnabled());
}

TEST_F(Workbench, AFormulaFieldGrowsAndEnterTakesWhatWasTyped) {
    const int line = named<QWidget>("setup.dt").height();
    type_into("setup.initial", QString("exp(-x^2 - y^2) + ").repeated(4) + "4 m");
    ASSERT_NE(QApplication::activePopupWidget(), nullptr);
    press(Qt::Key_Return);
    settle();
    EXPECT_THAT(project_text(), HasSubstr("+ 4 m\""));
    EXPECT_GT(named<QWidget>("setup.initial").height(), 2 * line);
}

TEST_F(Workbench, OptionalTablesHaveASwitchAndDefaultsAreThoseThatApply) {
    const std::string blank = new_project(find_model("pulse"));
    open(blank);
    click("Use Coherence");
    EXPECT_EQ(named<ui::TextBox>("setup.coherence.trials").text(), "20");
    click("Use Coherence");
    EXPECT_THAT(project_text(), Not(HasSubstr("coherence")));
    EXPECT_EQ(named<QComboBox>("setup.element.0.material").currentText(), "default: air");
    EXPECT_EQ(named<QComboBox>("setup.element.0.kind").findText("fiber"), -1);
    EXPECT_EQ(named<QComboBox>("setup.element.0.kind").findText("required"), -1);
    pick("setup.element.0.kind", "fibre");
    EXPECT_EQ(named<QComboBox>("setup.element.0.material").currentText(), "default: none");
    EXPECT_THAT(named<QLabel>("summary").text().toStdString(), Not(HasSubstr("gpu_min_size")));
}

TEST_F(Workbench, AllErrorsAreMarkedAtOnce) {
    type_into("setup.saves", "0");
    type_into("setup.initial", "exp(-q^2)");
    settle();
    EXPECT_THAT(named<QWidget>("setup.saves").accessibleDescription().toStdString(), HasSubstr("too small"));
    EXPECT_THAT(named<QWidget>("setup.initial").accessibleDescription().toStdString(), HasSubstr("`q`"));
}

TEST_F(Workbench, ADataFieldShowsFileAndColumnsAndKeepsItsOtherOptions) {
    folder.write("log.csv", "a;b\n1;2\n3;1\n2;7\n5;3\n1;1\n8;2\n");
    open(test::project_text("matrix-profile",
                            "series = { file = 'log.csv', separator = ';', column = 'a' }\nwindow = 3"));
    EXPECT_EQ(named<ui::TextBox>("setup.series").text(), "log.csv: a");
    named<QWidget>("setup.series").setFocus();
    press(Qt::Key_End);
    press(Qt::Key_Backspace);
    press(Qt::Key_B);
    EXPECT_THAT(project_text(), HasSubstr(R"(series = { file = "log.csv", separator = ";", column = "b" })"));
}

TEST_F(Workbench, TheSummaryHasAColumnForEachSelectedRunAndLegendsUseTheirNames) {
    for (const char* speed : {"0", "1", "2"}) {
        type_into("parameters.v", speed);
        run();
    }
    will_type("fast");
    named<QWidget>("runs").setFocus();
    press(Qt::Key_F2);
    settle();
    EXPECT_TRUE(fs::exists(folder / "p.runs/fast.h5"));
    select_runs({0, 1, 2});
    EXPECT_EQ(view("Energy").drawing()->name, "fast");
    EXPECT_EQ(view("Energy").drawing()->other_name, "v = 1");
    workspace().document.set({"analysis", "kinetic"}, "'last(energy/norm, time)'");
    turn_to("Summary");
    const auto& table = named<QTableWidget>("summary table");
    ASSERT_EQ(table.columnCount(), 3);
    for (int column = 0; const double wanted : {2.5, 1.0, 0.5})
        EXPECT_NEAR(table.item(table.rowCount() - 1, column++)->text().toDouble(), wanted, 1e-5);
}

TEST_F(Workbench, AFirstSaveUnderAnotherNameTakesOnlyItsOwnRunsAlong) {
    run();
    workspace().open(text, file, true);
    run();
    will_choose_file(folder / "other.orrery");
    window->files().save();
    settle();
    EXPECT_TRUE(fs::exists(folder / "p.runs/1.h5"));
    EXPECT_FALSE(fs::exists(folder / "p.runs/2.h5"));
    EXPECT_TRUE(fs::exists(folder / "other.runs/2.h5"));
}

TEST_F(Workbench, AMeasurementIsLaidOverAChartFromItsMenu) {
    run();
    will_choose_file(folder.write("scan.csv", "t,note,E\n0.2,a,5\n0.7,b,6\n"));
    choose_in(view("Energy"), {"Add measured"});
    wait_until([&] { return front().findChild<QComboBox*>("column for y") != nullptr; });
    pick("column for x", "t");
    pick("column for y", "E");
    click("Use these data");
    settle();
    EXPECT_EQ(view("Energy").drawing()->curves.back().pieces[0], QPolygonF() << QPointF(0.2, 5) << QPointF(0.7, 6));
}

TEST_F(Workbench, StackedChartsLineUpAndShareTheirUnit) {
    open(new_project(find_model("pulse")) +
         "[[view]]\ntitle = 'a'\ncell = [0, 0]\nx_range = ['0 m', '5 m']\ny_range = [1.0000001, 1.0000002]\nlayer = [{ "
         "data = 'energy' }]\n"
         "[[view]]\ntitle = 'b'\ncell = [1, 0]\nlayer = [{ data = 'fwhm' }]\n");
    run();
    const ui::FigureLayout &upper = view("a").figure().value(), &lower = view("b").figure().value();
    EXPECT_EQ(upper.area.left(), lower.area.left());
    EXPECT_EQ(upper.area.right(), lower.area.right());
    EXPECT_EQ(lower.x_ticks.title, "z (m)");
}

TEST(MathText, IsOnlyBetweenDollarSigns) {
    EXPECT_EQ(ui::without_markup(R"(peak_power $\Omega_0^{-2}\hbar$)"), "peak_power Ω₀⁻²ħ");
    EXPECT_EQ(ui::without_markup("$5 and $6, x^2"), "$5 and $6, x^2");
}

}  // namespace
}  // namespace orrery::test
