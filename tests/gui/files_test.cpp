#include <sys/resource.h>
#include <sys/wait.h>

#include <QProcess>
#include <QSplitter>
#include <csignal>

#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

using Files = Window;

TEST_F(Files, WhatCannotBeOpenedIsExplainedAndLeavesTheOpenWorkAsItWas) {
    run();
    type_into("setup.dt", "0.5");
    const std::string edited = project_text(), result = read_file(folder / "p.runs/1.h5");
    const std::vector<std::array<std::string, 4>> flawed{
        {"cut.h5", result.substr(0, result.size() / 3), "OK", "copy the file again"},
        {"text.h5", "not a result", "OK", "run the project again"},
        {"binary.orrery", result, "OK", "binary.orrery:1"},
        {"syntax.orrery", text + "norm = [1", "Cancel", "syntax.orrery:14"},
        {"key.orrery", text + "potental = '<b>x'", "Cancel", "here is `potential`"},
        {"data.orrery", text + "arrays.map = 'gone.csv'", "Cancel", "there is no such file"}};
    for (const auto& [name, contents, answer, hint] : flawed) {
        will_answer(answer.c_str());
        EXPECT_FALSE(window->files().open(folder.write(name, contents)));
        EXPECT_THAT(last_message, HasSubstr(hint));
        EXPECT_EQ(project_text(), edited);
    }
    EXPECT_TRUE(workspace().document.history().canUndo());
    EXPECT_EQ(named<QListWidget>("runs").count(), 1);
}

TEST_F(Files, ClosingAsksAboutUnsavedWork) {
    type_into("setup.dt", "0.5");
    will_answer("Cancel");
    EXPECT_FALSE(window->close());
    will_answer("Save");
    EXPECT_TRUE(window->close());
    EXPECT_THAT(read_file(file), HasSubstr("dt = 0.5"));
}

TEST_F(Files, ABrokenProjectCanBeOpenedAndFixed) {
    will_answer("Open and fix it");
    open(replace_all(text, "dt = 0.25", "dt = -1"));
    EXPECT_EQ(named<QListWidget>("problems").count(), 1);
    type_into("setup.dt", "1");
    run();
    EXPECT_EQ(shown(), "Run 1");
}

TEST_F(Files, MissingDataIsAskedForAndSavingElsewhereStillReachesIt) {
    for (const char* name : {"moved", "copy"}) fs::create_directory(folder / name);
    for (const char* name : {"moved/a.csv", "moved/b.csv"}) folder.write(name, "1\n2\n3\n4\n");
    will_answer("Locate data…");
    will_choose_file(folder / "moved/a.csv");
    open(
        gp_text("points = [4]\nlengths = [4]\ninitial = 'a*b'\nduration = 1\ndt = 1\narrays = { a = 'a.csv', b = "
                "'old/b.csv' }\n[compute]\naccept = ['step', 'resolution', 'edge']"));
    EXPECT_THAT(project_text(), HasSubstr(R"(a = "moved/a.csv", b = "moved/b.csv")"));
    EXPECT_TRUE(window->isWindowModified());
    will_choose_file(folder / "copy/c.orrery");
    choose({"File", "Save as"});
    EXPECT_THAT(read_file(folder / "copy/c.orrery"), HasSubstr("../moved/b.csv"));
    run();
    EXPECT_EQ(stored(folder / "copy/c.runs/1.h5", "field")[3].real(), 16);
}

TEST_F(Files, AChangeOnDiskOffersAReloadAndIsNeverOverwrittenUnasked) {
    const std::string changed = replace_all(text, "1.5", "2.5");
    type_into("setup.dt", "0.5");
    const std::string mine = project_text();
    folder.write("p.orrery", changed);
    will_answer("Cancel");
    EXPECT_FALSE(window->files().save());
    wait_until([&] { return window->findChild<QWidget*>("reload") != nullptr; });
    click("Reload");
    EXPECT_EQ(project_text(), changed);
    EXPECT_FALSE(window->isWindowModified());
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(project_text(), mine);
}

TEST_F(Files, AKillInMidSaveLeavesTheOldProjectWhole) {
    type_into("setup.dt", "0.5");
    const auto files = [&] { return std::ranges::distance(fs::directory_iterator(file.parent_path())); };
    const auto before = files();
    for (rlim_t bytes = 0; bytes < project_text().size(); bytes += 7) {
        // A copy of this process, which is killed once it has written that much.
        const pid_t copy = fork();
        if (copy == 0) {
            const rlimit limit{bytes, bytes};
            setrlimit(RLIMIT_FSIZE, &limit);
            std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
            window->files().save();
            _exit(0);
        }
        int status = 0;
        ASSERT_EQ(waitpid(copy, &status, 0), copy);
        ASSERT_TRUE(testing::KilledBySignal(SIGKILL)(status));
        ASSERT_EQ(read_file(file), text);
    }
    EXPECT_GT(files(), before);
    ASSERT_TRUE(window->files().save());
    EXPECT_EQ(read_file(file), project_text());
    EXPECT_EQ(files(), before);
}

TEST_F(Files, UnsavedWorkIsRecoveredAfterACrashAndOnlyThen) {
    type_into("setup.dt", "0.5");
    const std::string mine = project_text();
    const fs::path copies = ui::data_folder() / "recovery";
    const auto kept = [&] {
        return std::ranges::any_of(fs::directory_iterator(copies), [&](const auto& entry) {
            return entry.path().extension() == ".orrery" && read_file(entry).ends_with(mine);
        });
    };
    wait_until(kept);
    EXPECT_TRUE(ui::Recovery::abandoned_copies().empty());

    // What a crash leaves: the copy, and a lock in the name of a process that is gone.
    fs::copy(copies, folder / "crash");
    window.reset();
    EXPECT_TRUE(fs::is_empty(copies));
    for (const auto& entry : fs::directory_iterator(folder / "crash"))
        write_file_atomically(copies / entry.path().filename(),
                              {replace_all(read_file(entry), std::to_string(getpid()) + "\n", "2147483646\n")});
    start_window();
    click("Recover");
    EXPECT_EQ(project_text(), mine);
    EXPECT_EQ(workspace().document.path(), file);
    EXPECT_TRUE(window->isWindowModified());
    EXPECT_TRUE(ui::Recovery::abandoned_copies().empty());
    EXPECT_EQ(read_file(file), text);
}

TEST_F(Files, TheRunsOfAnExampleFollowItsFirstSaveOnceTheyHaveEnded) {
    window->files().open_example("soliton-collision");
    start_endless_run("['edge', 'step', 'resolution']");
    will_choose_file(folder / "mine.orrery");
    press(Qt::Key_S, Qt::ControlModifier);
    click("Stop");
    wait_until([&] {
        return fs::exists(folder / "mine.runs/1.h5.checkpoint") &&
               !fs::exists(ui::data_folder() / "soliton-collision.runs");
    });
    wait_until([&] {
        const auto& result = workspace().view_state.first().result;
        return result && result->path() == folder / "mine.runs/1.h5";
    });
    EXPECT_EQ(named<QListWidget>("runs").count(), 1);
}

TEST_F(Files, ARunResumesWithItsDataAfterTheProjectHasMoved) {
    folder.write("v.csv", "1\n2\n3\n4\n");
    open(gp_text("points = [4]\nlengths = [4]\ninitial = 'a'\narrays.a = 'v.csv'\nduration = 1\ndt = 0.5"), "q.orrery");
    start_endless_run();
    click("Stop");
    wait_for_status("Stopped");
    fs::create_directory(folder / "far");
    fs::rename(folder / "q.runs", folder / "far/q.runs");
    workspace().document.save(folder / "far/q.orrery");
    wait_until([&] { return workspace().history.find(folder / "far/q.runs/1.h5") != nullptr; });
    select_runs({0});
    click("Resume");
    wait_until([&] { return named<QLabel>("status").text().contains("t = "); });
    click("Stop");
    wait_for_status("Stopped");
    EXPECT_THAT(read_result_header(folder / "far/q.runs/1.h5").attributes.notes, Contains("resumed from a checkpoint"));
}

TEST_F(Files, APackOpensElsewhereWithItsRunAndItsViews) {
    run();
    choose_in(view("Density"), {"Contours"});
    choose({"File", "Pack"});
    will_choose_file(folder / "out.zip");
    click("Pack…");
    ASSERT_EQ(QProcess::execute("unzip", {"-q", (folder / "out.zip").c_str(), "-d", (folder / "far").c_str()}), 0);
    will_answer("Discard");
    ASSERT_TRUE(window->files().open(folder / "far/p/p.orrery"));
    settle();
    EXPECT_EQ(workspace().view_state.first().result->path(), folder / "far/p/p.runs/1.h5");
    EXPECT_GT(view("Density").drawing()->curves.size(), 2);
}

TEST_F(Files, TheLayoutTheThemeAndRecentFilesAreRemembered) {
    const auto columns = [&] { return window->findChild<QSplitter*>()->sizes(); };
    const QList<int> usual = columns();
    window->findChild<QSplitter*>()->setSizes({500, 600, 258});
    const QList<int> moved = columns();
    choose({"View", "Theme", "Dark"});
    settle();
    EXPECT_LT(view("Density").grab().toImage().pixelColor(1, 1).lightness(), 60);
    start_window();
    click("p.orrery   in " + QString(file.parent_path().c_str()));
    settle();
    EXPECT_EQ(columns(), moved);
    choose({"View", "Reset layout"});
    EXPECT_EQ(columns(), usual);
    choose({"View", "Theme", "System"});
}

}  // namespace
}  // namespace orrery::test
