#pragma once

#include <QLabel>

#include <QListWidget>

#include "app/project/examples.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/gui/driver/driver.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {

/// A cloud that drifts and spreads: |ψ|² is known at every time.
constexpr const char* free_cloud = R"toml(format = 1
model = "gross-pitaevskii"

[parameters]
v = 1.5  # the speed

[setup]
points = [96, 64]
lengths = [24, 16]
initial = "exp(-(x^2 + y^2)/2 + i*v*x)"
duration = 1
dt = 0.25
saves = 4
)toml";

inline double cloud_density(double x, double y, double t, double v = 1.5) {
    return std::exp(-(std::pow(x - v * t, 2) + y * y) / (1 + t * t)) / (1 + t * t);
}

struct SandboxedFolder {
    Folder folder;
};

class Window : public testing::Test, protected SandboxedFolder, protected Driver {
protected:
    void SetUp() override {
        start_window();
        open(text);
    }

    void open(const std::string& project, const std::string& name = "p.orrery") {
        file = folder.write(name, project);
        if (!window->files().open(file)) throw std::runtime_error(name + " was not opened");
        settle();
    }

    ui::Workspace& workspace() { return window->workspace(); }
    const std::string& project_text() { return workspace().document.text(); }
    std::string shown() { return named<QLabel>("shown").text().toStdString(); }

    /// The map's read-out with the cursor on that point.
    double value_in(const QString& title, double x, double y) {
        const ui::Canvas& map = view(title);
        return ui::read_out(*map.drawing(), map.figure().value(), map.figure()->place({x, y}))
            ->text.section("= ", -1)
            .replace(u'−', '-')
            .toDouble();
    }

    /// Leaves it running.
    void start_endless_run(const std::string& accepted = "['edge']") {
        type_into("setup.duration", "1e7");
        workspace().document.set({"compute", "accept"}, accepted);  // The cloud goes round the box.
        press(Qt::Key_F5);
        wait_until([&] {
            return workspace().view_state.first().is_growing && named<QLabel>("status").text().contains("t = ");
        });
    }

    std::string text = free_cloud;
    fs::path file;
};

}  // namespace orrery::test
