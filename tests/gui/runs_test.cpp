#include <QClipboard>
#include <QComboBox>
#include <QProcess>
#include <QSlider>
#include <QTest>

#include "tests/gui/window_fixture.hpp"
#include "ui/runs/run_files.hpp"

namespace orrery::test {
namespace {

using Runs = Window;

TEST_F(Runs, QueueUpPauseAndKeepTheSettingsThatTheyWereGiven) {
    start_endless_run();
    click("Pause");
    wait_for_status("Paused");
    type_into("setup.duration", "1");
    for (const char* speed : {"1", "2", "3"}) {
        type_into("parameters.v", speed);
        press(Qt::Key_F5);
    }
    auto& list = named<QListWidget>("runs");
    ASSERT_EQ(list.count(), 4);
    EXPECT_THAT(list.item(0)->text().toStdString(), AllOf(HasSubstr("Run 4  v = 3"), HasSubstr("queued")));
    select_runs({1});
    list.setFocus();
    press(Qt::Key_Delete);
    click("Stop");
    wait_until([&] { return workspace().queue.is_idle(); });
    settle();
    EXPECT_THAT(ui::results_in(folder / "p.runs"),
                ElementsAre(folder / "p.runs/1.h5", folder / "p.runs/2.h5", folder / "p.runs/4.h5"));
    EXPECT_EQ(shown(), "Run 4");
    EXPECT_NEAR(value_in("Density", 3, 0), cloud_density(3, 0, 1, 3), 1e-5);
    select_runs({1});
    EXPECT_NEAR(value_in("Density", 3, 0), cloud_density(3, 0, 1, 1), 1e-5);
    click("Restore settings");
    EXPECT_EQ(project_text(), replace_all(text, "v = 1.5", "v = 1") + "\n[compute]\naccept = ['edge']\n");
}

TEST_F(Runs, APausedRunStandsStillAndAStoppedOneResumes) {
    start_endless_run();
    click("Pause");
    QTest::qWait(1500);
    const QString paused = named<QLabel>("status").text();
    QTest::qWait(300);
    EXPECT_EQ(named<QLabel>("status").text(), paused);
    click("Stop");
    wait_for_status("Stopped");
    settle();
    click("Resume");
    wait_until([&] { return named<QLabel>("status").text().contains("t = "); });
    click("Stop");
    wait_for_status("Stopped");
    EXPECT_THAT(read_result_header(folder / "p.runs/1.h5").attributes.notes, Contains("resumed from a checkpoint"));
}

TEST_F(Runs, ALiveRunFollowsTheSliderAndReplacesTheOneBefore) {
    run();
    type_into("setup.duration", "1e7");
    click("Live");
    wait_until([&] { return shown() == "Live run"; });
    type_into("setup.duration", "1");
    for (const int steps : {100, 50, 200}) {
        named<QSlider>("slider v").setValue(steps);
        QTest::qWait(150);
    }
    wait_until([&] {
        return workspace().queue.is_idle() &&
               workspace().view_state.first().result->catalogue().project == project_text();
    });
    settle();
    EXPECT_NEAR(value_in("Density", 2, 0), cloud_density(2, 0, 1, 2), 1e-5);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / "p.runs"), {}), 2);
    EXPECT_EQ(named<QListWidget>("runs").count(), 2);
}

TEST_F(Runs, TheViewsShowTheRunThatHasTheSettingsOrElseTheInitialState) {
    run();
    type_into("parameters.v", "1");
    settle();
    EXPECT_EQ(shown(), "Initial state");
    press(Qt::Key_Z, Qt::ControlModifier);
    settle();
    EXPECT_EQ(shown(), "Run 1");
    will_answer("Delete");
    named<QListWidget>("runs").setFocus();
    press(Qt::Key_Delete);
    settle();
    EXPECT_EQ(shown(), "Initial state");
    EXPECT_TRUE(fs::is_empty(folder / "p.runs"));
}

TEST_F(Runs, EachKeepsItsWarningsAndReportsChangedData) {
    folder.write("a.csv", "1\n-1\n1\n-1\n1\n-1\n1\n-1\n");
    open(test::project_text(
        "custom-kernel",
        "array = [{ name = 'u', data = 'a.csv' }]\nformula.u = 'sqrt(u)'\n[compute]\naccept = ['range']"));
    run();
    folder.write("a.csv", "1\n1\n1\n1\n1\n1\n1\n1\n");
    type_into("title", "again");
    run();
    auto& problems = named<QListWidget>("problems");
    EXPECT_EQ(problems.count(), 0);
    select_runs({1});
    ASSERT_GT(problems.count(), 0);
    EXPECT_TRUE(problems.item(0)->text().startsWith("Run 1: "));
    EXPECT_EQ(named<QWidget>("differences").property("plainText"), "The data files differ in their contents.");
}

TEST_F(Runs, OpeningClosingAndQuittingInMidRunKeepWhatWasComputed) {
    start_endless_run();
    will_answer("Cancel");
    EXPECT_FALSE(window->close());
    EXPECT_NE(workspace().queue.current(), nullptr);
    will_answer("Stop");
    will_answer("Discard");
    open(text, "q.orrery");
    EXPECT_EQ(shown(), "Initial state");
    EXPECT_EQ(named<QListWidget>("runs").count(), 0);

    start_endless_run();
    press(Qt::Key_F5);
    click("Pause");
    will_answer("Stop");
    will_answer("Discard");
    press(Qt::Key_Q, Qt::ControlModifier);
    EXPECT_FALSE(window->isVisible());
    start_window();
    open(text, "r.orrery");
    start_endless_run();
    press(Qt::Key_E, Qt::ControlModifier);
    window.reset();
    for (const char* name : {"p.runs/1.h5", "q.runs/1.h5", "r.runs/1.h5"}) {
        EXPECT_EQ(read_result_header(folder / name).attributes.status, "interrupted");
        EXPECT_EQ(read_result_header(folder / name).counts.at("field"), 1);
    }
    EXPECT_FALSE(fs::exists(folder / "q.runs/2.h5"));
}

TEST_F(Runs, ThePickedDeviceRunsTheProjectAndIsNotSavedInIt) {
    auto& picker = named<QComboBox>("device");
    wait_until([&] { return picker.findText("CUDA", Qt::MatchStartsWith) >= 0; });
    picker.setCurrentIndex(picker.findText("CUDA", Qt::MatchStartsWith));
    type_into("setup.points", "40, 24");
    run();
    EXPECT_EQ(read_result_header(folder / "p.runs/1.h5").attributes.backend, "cuda");
    EXPECT_THAT(project_text(), Not(HasSubstr("cuda")));
}

TEST_F(Runs, AProjectThatNamesAMissingDeviceOffersTheCpu) {
    open(text + "[compute]\nbackend = 'cuda'\ndevice = 99\n");
    click("Run on CPU");
    wait_for_status("Complete");
    EXPECT_EQ(read_result_header(folder / "p.runs/1.h5").attributes.backend, "cpu");
    EXPECT_FALSE(window->isWindowModified());
}

TEST_F(Runs, TheCopiedCommandComputesWhatTheWindowDoes) {
    open(text, "it's a $name.orrery");
    type_into("parameters.v", "pi/2");
    type_into("setup.points", "48, 32");
    run();
    choose({"Run", "Copy as command"});
    const QString binary = QCoreApplication::applicationDirPath() + "/";
    ASSERT_EQ(QProcess::execute("sh", {"-c", "'" + binary + "'" + QApplication::clipboard()->text()}), 0);
    EXPECT_EQ(stored(folder / "it's a $name.h5", "field").bytes,
              stored(folder / "it's a $name.runs/1.h5", "field").bytes);
}

TEST_F(Runs, AResultThatAnotherProcessIsWritingOpensAndIsFollowed) {
    const fs::path result = folder / "far.h5";
    Child solver({"run", file, "-o", result, "--threads", "1", "--set", "setup.duration=1e6", "--set",
                  "setup.saves=2000", "--accept", "edge"});
    wait_until([&] { return fs::exists(result); });
    ASSERT_TRUE(window->files().open(result));
    settle();
    const std::size_t frames = workspace().view_state.frame_count();
    wait_until([&] { return workspace().view_state.frame_count() > frames + 1; });
    EXPECT_EQ(shown(), "far.h5");
    EXPECT_EQ(named<ui::TextBox>("setup.saves").text(), "2000");
    settle();
    EXPECT_FALSE(view("Density").drawing()->problem);
}

}  // namespace
}  // namespace orrery::test
