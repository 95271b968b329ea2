#include <QComboBox>
#include <QFileDialog>
#include <QTest>

#include <QLineEdit>
#include "app/results/checkpoint_file.hpp"
#include "compute/system/file_lock.hpp"
#include "compute/system/machine.hpp"
#include "tests/gui/window_fixture.hpp"
#include "ui/runs/run_files.hpp"

namespace orrery::test {
namespace {

class Losses : public Window {
protected:
    void open_with_data(const std::string& data, const std::string& name = "q.orrery") {
        open(gp_text("points = [4]\nlengths = [4]\ninitial = 'a'\nduration = 1\ndt = 0.5\narrays.a = '" + data + "'"),
             name);
    }

    void choose_csv_export() {
        choose_in(*canvases()[0], {"Export"});
        named<QComboBox>("format").setCurrentText("CSV data");
    }

    void will_press_return() {
        on_next_dialog([](QDialog& box) { QTest::keyClick(&box, Qt::Key_Return); });
    }

    void delete_selected() {
        named<QListWidget>("runs").setFocus();
        press(Qt::Key_Delete);
        settle();
    }

    const std::string ones = "1\n1\n1\n1\n";
};

TEST_F(Losses, NeitherAnExportNorSaveAsReplacesAnInput) {
    const fs::path data = folder.write("a.csv", ones), other = folder.write("b.csv", "mine");
    open_with_data("a.csv");
    run();
    choose_csv_export();
    will_choose_file(data);
    will_answer("OK");
    click("Export…");
    EXPECT_THAT(last_message, HasSubstr("also an input"));
    will_choose_file(other);
    will_press_return();
    click("Export…");
    EXPECT_EQ(read_file(other), "mine");
    will_choose_file(other);
    will_answer("Replace");
    click("Export…");
    EXPECT_THAT(last_message, HasSubstr("not written by Orrery"));
    EXPECT_NE(read_file(other), "mine");

    fs::create_symlink(data, folder / "link.orrery");
    on_next_dialog([&](QDialog& dialog) {
        auto& files = dynamic_cast<QFileDialog&>(dialog);
        files.setOption(QFileDialog::DontConfirmOverwrite);  // As if the user had said yes.
        files.findChild<QListView*>("listView")->clearSelection();
        files.findChild<QLineEdit*>("fileNameEdit")->setText((folder / "link.orrery").c_str());
        dialog.accept();
    });
    will_answer("OK");
    EXPECT_FALSE(window->files().save_as());
    EXPECT_EQ(read_file(data), ones);
}

TEST_F(Losses, AnUnfinishedRunIsExportedOnlyAfterAQuestion) {
    start_endless_run();
    click("Stop");
    wait_for_status("Stopped");
    settle();
    choose_csv_export();
    will_press_return();
    click("Export…");
    will_answer("Export as it is");
    will_choose_file(folder / "e.csv");
    click("Export…");
    EXPECT_TRUE(read_file(folder / "e.csv").starts_with("# unfinished"));
}

TEST_F(Losses, APackAsksWithTheFullPathOfAFileFromOutside) {
    const fs::path data = folder.write("private.csv", ones), zip = folder.write("thesis.zip", "mine");
    fs::create_directory(folder / "own");
    open_with_data("../private.csv", "own/q.orrery");
    choose({"File", "Pack"});
    will_press_return();
    click("Pack…");
    will_answer("Pack them");
    will_choose_file(zip);
    will_press_return();
    click("Pack…");
    EXPECT_THAT(last_message, HasSubstr(fs::canonical(data).string()));
    EXPECT_EQ(read_file(zip), "mine");
    will_answer("Pack them");
    will_choose_file(zip);
    will_answer("Replace");
    click("Pack…");
    EXPECT_THAT(read_file(zip), HasSubstr("data/private.csv"));
}

TEST_F(Losses, LiveLeavesTheResultOfAnotherWindow) {
    fs::create_directory(folder / "p.runs");
    const fs::path others = folder / "p.runs/live-1.h5";
    said({"run", file, "-o", others}, 0);
    click("Live");
    for (const char* speed : {"1", "2"}) {
        type_into("parameters.v", speed);
        wait_until([&] {
            const auto& result = workspace().view_state.first().result;
            return workspace().queue.is_idle() && result && result->catalogue().project == project_text() &&
                   ui::is_live_run(result->path());
        });
    }
    EXPECT_THAT(ui::results_in(folder / "p.runs"), ElementsAre(others, workspace().view_state.first().result->path()));
}

TEST_F(Losses, DeleteUsesTheTrashAndSparesARunThatIsBeingWritten) {
    const Variable home("HOME", folder / "");  // Qt uses the home folder's trash only for a file on the same disk.
    start_endless_run();
    click("Stop");
    wait_for_status("Stopped");
    settle();
    const fs::path result = folder / "p.runs/1.h5", trash = fs::path(environment("XDG_DATA_HOME")) / "Trash/files";
    fs::remove_all(trash.parent_path());
    const std::string bytes = read_file(result);
    {
        const FileLock another_run(result);
        will_answer("Delete");
        will_answer("OK");
        delete_selected();
        EXPECT_THAT(last_message, HasSubstr("Another run"));
    }
    will_press_return();
    delete_selected();
    EXPECT_TRUE(fs::is_empty(folder / "p.runs"));
    EXPECT_TRUE(read_file(trash / "1.h5") == bytes);
    EXPECT_TRUE(fs::exists(checkpoint_path(trash / "1.h5")));
}

TEST_F(Losses, ARenamedFolderKeepsItsRunAndIsNotMadeAgain) {
    fs::create_directory(folder / "old");
    open(text, "old/q.orrery");
    start_endless_run();
    fs::rename(folder / "old", folder / "new");
    click("Stop");
    wait_for_status("Stopped");
    EXPECT_TRUE(fs::exists(checkpoint_path(folder / "new/q.runs/1.h5")));
    type_into("setup.duration", "1");
    press(Qt::Key_F5);
    wait_until([&] { return workspace().queue.is_idle(); });
    EXPECT_FALSE(fs::exists(folder / "old"));
}

}  // namespace
}  // namespace orrery::test
