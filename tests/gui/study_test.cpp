#include <QSlider>
#include <QTabBar>
#include <QTest>

#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

class Studies : public Window {
protected:
    std::string label(const QString& name) { return named<QLabel>(name).text().toStdString(); }
    void wait_for_label(const QString& name, const QString& words) {
        wait_until([&] { return named<QLabel>(name).text().contains(words); }, words.toStdString());
        settle();
    }
};

TEST_F(Studies, AFieldIsSweptFromItsMenuAndSlidersAndClicksGoThroughThePoints) {
    choose_at("parameters.v", "Sweep");
    EXPECT_EQ(named<ui::TextBox>("study.axis.0.to").text(), "2.25");
    type_into("study.axis.0.count", "3");
    choose_at("setup.saves", "Sweep");
    run();
    wait_for_label("study state", "6 of 6 points done");
    EXPECT_EQ(named<QTabBar>("pages").tabText(named<QTabBar>("pages").currentIndex()), "Sweep");
    const QString points = "Points (done = 1, failed = −1)";
    EXPECT_EQ(value_in(points, 8, 2.25), 1);

    QTest::mouseClick(&view(points), Qt::LeftButton, {}, view(points).figure()->place({8, 2.25}).toPoint());
    wait_for_label("axis_0 value", "v = 2.25");
    EXPECT_EQ(label("axis_1 value"), "saves = 8");
    turn_to("Field");
    EXPECT_EQ(named<QSlider>("timeline").maximum(), 8);
    EXPECT_NEAR(value_in("Density", 2, 0), cloud_density(2, 0, 1, 2.25), 1e-5);
    named<QSlider>("axis_0").setValue(0);
    settle();
    EXPECT_NEAR(value_in("Density", 2, 0), cloud_density(2, 0, 1, 0.75), 1e-5);
}

TEST_F(Studies, ASweepFillsInReportsFailuresAndCanBeResumed) {
    open(text +
         "[compute]\naccept = ['edge']\n"
         "[study]\nkind = 'sweep'\ncollect = ['norm']\naxis = [{ key = 'setup.duration', values = [1, -1, 2, 1e7] }]");
    press(Qt::Key_F5);
    wait_for_label("study state", "2 of 4 points done, 1 failed");
    EXPECT_TRUE(workspace().view_state.first().is_growing);
    EXPECT_FALSE(view("norm at the end").drawing()->problem);
    named<QSlider>("axis_0").setValue(1);
    wait_for_label("study state", "This one failed: setup.duration");
    workspace().queue.stop();
    wait_until([&] {
        return workspace().queue.is_idle() && workspace().history.runs().size() == 1 &&
               workspace().history.runs()[0].can_resume;
    });
}

TEST_F(Studies, AFitShowsModelOverTargetAndIsApplied) {
    open(text + "observables.centre = 'x*abs2(psi)/pi'");
    choose_at("parameters.v", "Fit");
    type_into("study.dataset", "centre");
    type_into("study.target", "0, 0.5, 1, 1.5, 2");
    run();
    wait_for_label("study state", "v = 2 ±");
    EXPECT_EQ(view("Model over target").drawing()->curves.size(), 2);
    turn_to("Field");
    EXPECT_NEAR(value_in("Density", 2, 0), cloud_density(2, 0, 1, 2), 1e-5);
    click("Apply fit");
    EXPECT_THAT(project_text(), testing::ContainsRegex("v = (2|2.0000[0-9]*|1.9999[0-9]*)  # the speed"));
    workspace().document.history().undo();
    EXPECT_THAT(project_text(), HasSubstr("v = 1.5  # the speed"));
}

}  // namespace
}  // namespace orrery::test
