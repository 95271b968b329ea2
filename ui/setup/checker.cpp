#include "ui/setup/checker.hpp"

#include <fmt/format.h>

#include <utility>

#include "app/run/plan.hpp"
#include "app/run/run.hpp"
#include "compute/base/text.hpp"

namespace orrery::ui {
namespace {

/// A run that is told to stop before it starts shows its initial state. A large one would hold up the next check.
std::shared_ptr<LiveResult> preview_of(Project project, const Demand& demand) {
    constexpr double most_bytes = 5e8;
    auto preview = std::make_shared<LiveResult>(project.problem->views());
    const std::atomic<bool> stop = true;
    project.compute.backend = "cpu";
    if (demand.cpu_bytes <= most_bytes) run_project(project, {.stop = &stop}, {preview.get()});
    return preview;
}

Verdict judge(const Draft& draft) {
    try {
        const Project project(draft.text, draft.path, draft.overrides);
        const Plan plan(project);
        return {.warnings = plan.remarks.warnings,
                .summary = fmt::format("{} of memory, {} of results\nRuns on {}", format_bytes(plan.memory_bytes()),
                                       format_bytes(plan.result_bytes), plan.where_and_why()),
                .preview = preview_of(project, plan.demand)};
    } catch (const InputError& error) {
        return {error};
    } catch (const std::exception& error) {
        return {InputError(error.what(), "Choose another device in the toolbar.", {.key = "compute.backend"})};
    }
}

}  // namespace

Checker::Checker() {
    delay_.setSingleShot(true);
    delay_.setInterval(150);
    connect(&delay_, &QTimer::timeout, this, &Checker::start);
}

void Checker::check(Draft draft) {
    waiting_ = std::move(draft);
    delay_.start();
}

void Checker::start() {
    if (busy_ || !waiting_) return;
    busy_ = true;
    worker_ = std::jthread([this, draft = *waiting_] {
        const auto deliver = [this, verdict = judge(draft)] {
            busy_ = false;
            if (!waiting_) Q_EMIT checked(verdict);
            start();
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    });
    waiting_.reset();
}

}  // namespace orrery::ui
