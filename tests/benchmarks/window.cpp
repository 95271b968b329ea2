// How quick the window is. Run it under a display of its own: xvfb-run -s "-screen 0 1366x768x24"
// build/orrery_window_benchmark

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <QMouseEvent>
#include <QScreen>
#include <fstream>

#include "app/results/result_file.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "tests/gui/driver/driver.hpp"
#include "tests/support/support.hpp"
#include "ui/application.hpp"

namespace orrery::test {
namespace {

constexpr const char* fluid =
    "points = [512, 512]\nlengths = [256, 256]\nnonlinearity = 'abs2(psi)'\ninitial = 1\ninitial_noise = 0.1\ndt = "
    "0.01\n";

double resident_megabytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(getpagesize()) / 1e6;
}

class Benchmark : Driver {
public:
    /// From starting the binary until the gallery's thumbnails are on the screen.
    void first_window() {
        const auto has_colour = [] {
            const QImage screen = QApplication::primaryScreen()->grabWindow(0, 0, 200, -1, 1).toImage();
            for (int x = 0; x < screen.width(); ++x) {
                if (screen.pixelColor(x, 0).saturation() > 100) return true;
            }
            return false;
        };
        std::vector<double> seconds;
        for (int turn = 0; turn < 5; ++turn) {
            wait_until([&] { return !has_colour(); });
            const Stopwatch clock;
            const Child program({});
            wait_until(has_colour);
            seconds.push_back(clock.seconds());
        }
        fmt::print("first window: {:.2f} s\n", fmt::join(seconds, ", "));
    }

    void watching() {
        const std::string text =
            gp_text(std::string(fluid) + "duration = 10\nsaves = 10\n[compute]\nbackend = 'cpu'\nthreads = 1");
        open("watched.orrery", text);
        std::vector<double> ratios;
        for (int turn = 0; turn < 15; ++turn) {
            const Project project(text, folder_ / "alone.orrery");
            const double alone =
                run_project(project, {.output = folder_ / "alone.h5", .force = true}, {}).attributes.compute_seconds;
            run();
            ratios.push_back(100 * (window->workspace().history.runs()[0].attributes.compute_seconds / alone - 1));
        }
        std::ranges::sort(ratios);
        fmt::print("watching one thread at 512²: {:+.1f} % (median of 15 pairs; quartiles {:+.1f} and {:+.1f})\n",
                   ratios[7], ratios[3], ratios[11]);
    }

    void stalls() {
        open("busy.orrery", gp_text(std::string(fluid) + "duration = 40\nsaves = 200\n[compute]\nbackend = 'cpu'"));
        int pictures = 0;
        const Stopwatch clock;
        const QObject listener;
        QObject::connect(&view("Density"), &ui::Canvas::redrawn, &listener, [&] { ++pictures; });
        const double longest = longest_stall([this] { run(); });
        fmt::print("all threads at 512²: longest stall {:.0f} ms, {:.0f} pictures a second\n", 1000 * longest,
                   pictures / clock.seconds());
    }

    /// Of a result of 10 GB: first as the run ends, then as an entry that is added afterwards.
    void analysis() {
        open("analysed.orrery",
             gp_text(std::string(fluid) + "duration = 24\nsaves = 2400\n[compute]\nbackend = 'cpu'\naccept = "
                                          "['resolution', 'step']\n[analysis]\npeak = 'max_over(abs2(field))'"));
        const double during_run = longest_stall([this] { run(); });
        double resident = 0;
        QTimer samples;
        QObject::connect(&samples, &QTimer::timeout, [&] { resident = std::max(resident, resident_megabytes()); });
        samples.start(20);
        const Stopwatch clock;
        const double afterwards = longest_stall([this] {
            window->workspace().document.set({"analysis", "width"}, "'mean_over(integral(x^2*abs2(field), x, y))'");
            turn_to("Summary");
        });
        rusage used{};
        getrusage(RUSAGE_SELF, &used);
        fmt::print(
            "a result of {}: longest stall {:.0f} ms and {} MB with the run; a new entry takes {:.1f} s, with {:.0f} "
            "ms and {:.0f} MB\n",
            format_bytes(static_cast<double>(fs::file_size(folder_ / "analysed.runs/1.h5"))), 1000 * during_run,
            used.ru_maxrss / 1000, clock.seconds(), 1000 * afterwards, resident);
    }

    /// Of noise, which fills every column of pixels.
    void panning() {
        open("long.orrery", gp_text("points = [10000000]\nlengths = [1e7]\ninitial = '3 + sin(x/2e5)'\ninitial_noise = "
                                    "0.3\nduration = 0.1\ndt = 0.1\nsaves = 1\n"
                                    "store = ['density']\n[compute]\nbackend = 'cpu'\n[[view]]\ntitle = 'Long'\nlayer "
                                    "= [{ data = 'density' }]"));
        run();
        ui::Canvas& chart = view("Long");
        const QPointF middle = chart.rect().center();
        constexpr int frames = 200;
        const Stopwatch clock;
        for (int frame = 0; frame < frames; ++frame) {
            drag(chart, middle, middle + QPointF(frame % 20 < 10 ? 3 : -3, 0));
            wait_until([&] { return chart.is_up_to_date(); });
            chart.repaint();
        }
        fmt::print("panning 10 million points, {} pixels wide: {:.0f} frames a second\n", chart.width(),
                   frames / clock.seconds());
    }

    /// The file is sparse: only its last frame has been written.
    void large_result() {
        const std::size_t frames = 2 * memory_limit_bytes() / (std::size_t{512} * 512 * 16);
        const Project project = gp_project(fmt::format("{}duration = {}\nsaves = {}", fluid, frames - 1, frames - 1));
        const Results small(gp_project(std::string(fluid) + "duration = 0.01\nsaves = 1"));
        const auto datasets = project.problem->datasets(Precision::float64);
        const auto file =
            ResultFile::create_temporary(folder_ / "large.h5", project.text, datasets, small.outcome.attributes);
        file->rename_into_place();
        for (const Dataset& dataset : datasets) {
            const Array values = small[dataset.name];
            file->write(dataset, count_of(dataset.shape) - values.size(), values.bytes);
            file->commit(dataset, dataset.shape[0]);
        }
        start_window();
        const Stopwatch clock;
        window->files().open(folder_ / "large.h5");
        wait_until([&] {
            return canvases().size() == 4 &&
                   std::ranges::all_of(canvases(), [](auto* canvas) { return canvas->figure().has_value(); });
        });
        fmt::print("a result of {}, with {} of memory: drawn in {:.2f} s\n",
                   format_bytes(static_cast<double>(fs::file_size(folder_ / "large.h5"))),
                   format_bytes(static_cast<double>(memory_limit_bytes())), clock.seconds());
    }

    void memory() {
        open("many.orrery", gp_text("points = [256, 256]\nlengths = [64, 64]\nnonlinearity = 'abs2(psi)'\ninitial = "
                                    "1\ninitial_noise = 0.1\n"
                                    "dt = 0.01\nduration = 2\nsaves = 2\n[compute]\nbackend = 'cpu'\nseed = 1"));
        std::vector<double> megabytes;
        for (int turn = 1; turn <= 100; ++turn) {
            type_into("compute.seed", QString::number(turn));
            run();
            if (turn % 10 == 0) megabytes.push_back(resident_megabytes());
        }
        fmt::print("memory after every tenth of 100 runs: {:.0f} MB\n", fmt::join(megabytes, ", "));
    }

private:
    static double longest_stall(const std::function<void()>& work) {
        double longest = 0;
        Stopwatch since_tick;
        QTimer ticks;
        QObject::connect(&ticks, &QTimer::timeout, [&] {
            longest = std::max(longest, since_tick.seconds());
            since_tick.restart();
        });
        ticks.start(1);
        work();
        return longest;
    }

    void open(const std::string& name, const std::string& text) {
        start_window();
        window->files().open(folder_.write(name, text));
        settle();
    }

    Folder folder_;
};

}  // namespace
}  // namespace orrery::test

int main(int argc, char** argv) {
    using orrery::test::Benchmark;
    const orrery::test::Sandbox sandbox;
    unsetenv("ORRERY_CUDA_LIB_DIR");
    unsetenv("VK_INSTANCE_LAYERS");
    const orrery::ui::Application application(argv[0]);
    try {
        for (const auto& [name, part] : {std::pair{"start", &Benchmark::first_window},
                                         {"memory", &Benchmark::memory},
                                         {"watching", &Benchmark::watching},
                                         {"stalls", &Benchmark::stalls},
                                         {"large", &Benchmark::large_result},
                                         {"analysis", &Benchmark::analysis},
                                         {"panning", &Benchmark::panning}}) {
            if (argc == 1 || std::string_view(argv[1]) == name) (Benchmark().*part)();
        }
    } catch (const std::exception& error) {
        qFatal("%s", error.what());
    }
}
