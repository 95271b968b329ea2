#include "ui/runs/runner.hpp"

#include <charconv>

#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

fs::path next_result_for(const fs::path& project) {
    const fs::path folder = fs::path(project).replace_extension(".runs");
    std::error_code error;
    fs::create_directories(folder, error);
    if (error)
        throw InputError("the folder for the runs cannot be made: " + error.message(),
                         "Save the project in a folder of your own.", {folder});
    std::size_t last = 0;
    for (const auto& entry : fs::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        std::size_t number = 0;
        std::from_chars(name.data(), name.data() + name.size(), number);
        last = std::max(last, number);
    }
    return folder / (std::to_string(last + 1) + ".h5");
}

}  // namespace

Runner::Runner() {
    ticks_.setInterval(50);
    connect(&ticks_, &QTimer::timeout, this, &Runner::pass_on);
}

void Runner::start(const Draft& draft) {
    if (running_) return;
    running_ = true;
    stop_ = false;
    ticks_.start();
    worker_ = std::jthread([this, draft] {
        const auto finish = [this, outcome = run(draft)] {
            ticks_.stop();
            pass_on();
            live_.reset();
            running_ = false;
            Q_EMIT ended(outcome);
        };
        QMetaObject::invokeMethod(this, finish, Qt::QueuedConnection);
    });
}

RunOutcome Runner::run(const Draft& draft) {
    try {
        const Project project(draft.text, draft.path, draft.overrides);
        const fs::path output = next_result_for(draft.path);
        const auto live = std::make_shared<LiveResult>(project.problem->views());

        // Only a run that was not refused replaces what the views show.
        struct Herald : Watcher {
            std::function<void()> announce;
            void begin(const std::vector<Dataset>& /*datasets*/) override { announce(); }
        } herald;
        herald.announce = [&] {
            QMetaObject::invokeMethod(
                this, [this, live, output] { Q_EMIT began(live_ = live, qt(output.string())); }, Qt::QueuedConnection);
        };
        return run_project(project, {.output = output, .stop = &stop_}, {live.get(), &herald});
    } catch (const std::exception& error) {
        return {.attributes = {.status = ""}, .error = error.what()};
    }
}

void Runner::pass_on() {
    if (!live_) return;
    for (const std::string& note : live_->take_notes()) Q_EMIT noted(qt(note));
    Q_EMIT advanced(live_->latest_progress());
}

}  // namespace orrery::ui
