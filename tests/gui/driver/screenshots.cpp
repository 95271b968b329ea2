// screenshots FOLDER [NAME…]: pictures of every job, example and dialog, or of those jobs and examples alone, in light
// and dark. docs/make-screenshots runs it.

#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTabWidget>
#include <QTableWidget>
#include <QTest>

#include "app/project/examples.hpp"
#include "tests/gui/driver/jobs.hpp"
#include "tests/support/support.hpp"
#include "ui/application.hpp"
#include "ui/shell/manual.hpp"
#include "ui/shell/theme.hpp"

namespace orrery::test {
namespace {

class Tour : Jobs {
public:
    Tour(const QString& folder, const QString& theme, const std::vector<std::string>& only)
        : pattern_(folder + "/%1-" + theme.toLower() + ".png") {
        fs::remove_all(ui::data_folder());
        ui::set_theme(theme);
        start_window();
        shoot("gallery");
        show_manual();
        show_jobs(folder.toStdString(), only);
        show_examples(only);
        if (!only.empty()) return;
        show_editing();
        show_comparing();
        show_accuracy();
        show_studies();
        show_devices();
        show_dialogs();
    }

private:
    void shoot(const QString& name) {
        settle();
        QTest::qWait(200);  // Layouts are updated a little later.
        front().grab().save(pattern_.arg(name));
    }

    void open(const std::string& example) {
        window->workspace().document.history().setClean();
        window->files().open_example(example);
        settle();
    }

    void show_examples(const std::vector<std::string>& only) {
        for (const EmbeddedProject& example : examples()) {
            if (!only.empty() && std::ranges::count(only, example.name) == 0) continue;
            open(example.name);
            run();
            auto& pages = named<QTabBar>("pages");
            for (int page = 0; page < pages.count(); ++page) {
                turn_to(pages.tabText(page));
                shoot(QString::fromStdString(example.name) + "-" + pages.tabText(page).toLower());
            }
        }
    }

    void show_jobs(const fs::path& folder, const std::vector<std::string>& only) {
        on_step = [this](const QString& name) { shoot(name); };
        const auto begins = [&](const std::string& job) {
            window->workspace().document.history().setClean();
            if (!only.empty() && std::ranges::count(only, job) == 0) return false;
            fs::remove(folder / (job + ".pdf"));
            return true;
        };
        if (begins("breathing")) breathing(folder / "breathing.pdf");
        if (begins("ultraviolet")) ultraviolet(folder / "ultraviolet.pdf");
        if (begins("anomalies")) anomalies(folder_.write("cold-room.csv", cold_room_log()), folder / "anomalies.pdf");
    }

    void show_manual() {
        press(Qt::Key_F1);
        auto* manual = window->findChild<ui::Manual*>();
        for (const QString page : {"README.md", "tour.md", "api.md", "pulse.md#a-pulse"}) {
            manual->show_page(page);
            QTest::qWait(200);
            manual->grab().save(pattern_.arg("manual-" + page.section('.', 0, 0)));
        }
        manual->close();
        window->activateWindow();
    }

    void show_editing() {
        open("soliton-collision");
        type_into("setup.nonlinearity", "-g*abs2(psi)");
        shoot("error");
        window->findChild<QTabWidget*>("setup")->setCurrentIndex(1);
        shoot("text");
        window->findChild<QTabWidget*>("setup")->setCurrentIndex(0);
    }

    void show_comparing() {
        open("vortex-lattice");
        turn_to("Field");
        type_into("parameters.g", "700");
        run();
        click("Close view", view("Momentum density").parentWidget());
        click("Close view", view("Energy").parentWidget());
        settle();
        choose_in(view("Density"), {"Line cut at y"});
        select_runs({0, 1});
        shoot("compare");
        click("Difference");
        shoot("difference");
        select_runs({0});
    }

    void show_accuracy() {
        open("soliton-collision");
        type_into("parameters.v", "8");
        press(Qt::Key_F5);
        wait_for_status("Failed");
        shoot("fix");
        open("soliton-collision");
        choose({"Run", "Check convergence"});
        wait_until([&] { return named<QLabel>("trial status").text().contains("limits"); });
        shoot("dialog-convergence");
        click("Close");
    }

    void show_studies() {
        open("soliton-compression");
        choose_at("parameters.order", "Sweep");
        run();
        shoot("sweep-set-up");
        open("soliton-collision");
        choose_at("parameters.v", "Fit");
        shoot("fit-set-up");
    }

    void show_devices() {
        open("reaction-diffusion");
        auto& picker = named<QComboBox>("device");
        picker.setCurrentIndex(picker.findText("Vulkan", Qt::MatchStartsWith));
        named<QTabWidget>("side").setCurrentIndex(1);
        named<QTabWidget>("setup").setCurrentIndex(3);
        press(Qt::Key_F5);
        wait_for_status("Not run");
        shoot("consent");
        auto& editor = named<QPlainTextEdit>("setup.glsl");
        editor.find("column = k");
        editor.insertPlainText("column = j");
        shoot("devices");
        click("Self-test");
        wait_until([&] { return named<QTableWidget>("self-test").rowCount() > 12; });
        shoot("dialog-selftest");
        click("Close");
        click("Benchmark");
        named<QComboBox>("Problem").setCurrentText("custom-kernel");
        click("Start");
        wait_until([&] { return named<QLabel>("trial status").text() == "Measured."; });
        shoot("dialog-benchmark");
        click("Close");
        picker.setCurrentIndex(0);
        named<QTabWidget>("side").setCurrentIndex(0);
        named<QTabWidget>("setup").setCurrentIndex(0);
        open("vortex-lattice");
        turn_to("Field");
    }

    void show_dialogs() {
        const auto shoot_and_close = [this](const QString& name) {
            shoot(name);
            front().close();
        };
        const auto shoot_next = [this](const QString& name) {
            on_next_dialog([this, name](QDialog& dialog) {
                dialog.grab().save(pattern_.arg(name));
                dialog.close();
            });
        };
        choose_in(view("Density"), {"Export"});
        named<QComboBox>("format").setCurrentText("PDF figure");
        shoot_and_close("dialog-export");
        choose_in(view("Density"), {"Settings"});
        shoot_and_close("dialog-view");
        choose({"File", "Pack"});
        shoot_and_close("dialog-pack");
        type_into("setup.dispersion", "[k2/2, 0.3], [0.3, k2/4]");
        press(Qt::Key_Down, Qt::AltModifier);
        shoot_and_close("dialog-matrix");
        open("worn-machine");
        named<QWidget>("setup.positive").setFocus();
        press(Qt::Key_Down, Qt::AltModifier);
        shoot_and_close("dialog-data");
        type_into("setup.window", "81");
        shoot_next("dialog-unsaved");
        window->close();
        shoot_next("dialog-keys");
        choose({"Help", "Mouse"});
        shoot_next("dialog-missing");
        window->files().open(
            folder_.write("maps.orrery", gp_text("points = [8]\nlengths = [8]\narrays.v = 'trap.csv'")));
        window->workspace().document.history().setClean();
        window->files().open(folder_.write(
            "gpu.orrery", std::string(find_example("soliton-collision").text) + "[compute]\nbackend = 'cuda'"));
        shoot("banner");
    }

    QString pattern_;
    Folder folder_;
};

}  // namespace
}  // namespace orrery::test

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    const orrery::test::Sandbox sandbox;
    unsetenv("ORRERY_CUDA_LIB_DIR");  // The pictures show no stand-in for a GPU.
    const orrery::ui::Application application(argv[0]);
    try {
        for (const char* theme : {"Light", "Dark"}) orrery::test::Tour(argv[1], theme, {argv + 2, argv + argc});
    } catch (const std::exception& error) {
        qFatal("%s", error.what());
    }
}
