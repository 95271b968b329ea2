#include "ui/setup/checker.hpp"

#include <fmt/format.h>

#include "app/project/changes.hpp"
#include "app/project/file_references.hpp"
#include "app/project/further_errors.hpp"
#include "app/run/plan.hpp"
#include "app/run/run.hpp"
#include "app/study/study.hpp"
#include "compute/base/text.hpp"

namespace orrery::ui {
namespace {

struct Preview : MemoryResult {
    Pictures pictures;

    [[nodiscard]] bool shows_pictures() const override { return true; }
    void picture(const std::string& name, const std::shared_ptr<const Array>& values) override {
        pictures[name] = values;
    }
};

/// A run that is stopped before its first step shows its initial state. Large problems are skipped, since they would
/// delay the next check.
std::shared_ptr<const Result> preview_of(Project project) {
    constexpr double max_bytes = 5e8;
    const auto kept = std::make_shared<Preview>();
    const std::atomic<bool> stop = true;
    project.compute.backend = "cpu";
    project.compute.device.reset();
    project.study.reset();
    const Demand demand = project.problem->demand(project.compute.precision);
    if (demand.cpu_bytes <= max_bytes && std::ranges::count(demand.backends, "cpu") > 0)
        run_project(project, {.stop = &stop}, {kept.get()});
    return std::make_shared<const Result>(
        std::make_shared<const Catalogue>(
            project.text,
            kept->datasets().empty() ? project.problem->datasets(project.compute.precision) : kept->datasets(),
            project.path),
        kept, kept->pictures);
}

/// Without the threshold, which `orrery check` gives to those who tune it.
std::string where_it_runs(const Plan& plan) {
    if (!plan.on_cpu()) return plan.choice.device.label();
    if (plan.choice.reason.starts_with("small problem")) return "the CPU: the problem is too small to gain from a GPU";
    return "the CPU" + (plan.choice.reason.empty() ? "" : ": " + plan.choice.reason);
}

void check_plan(const Project& project, CheckResult& check_result) {
    try {
        const Plan plan(project);
        check_result.source = plan.source();
        check_result.warnings = plan.remarks.warnings;
        check_result.summary = fmt::format("{} of memory, {} of results\nRuns on {}", format_bytes(plan.memory_bytes()),
                                           format_bytes(plan.result_bytes), where_it_runs(plan));
        if (project.study) check_result.summary.insert(0, "This is " + project.study->description() + "\n");
    } catch (const BackendError& error) {
        const std::string text = error.what();  // Its last line is a hint for the command line.
        check_result.error.emplace(replace_all(text.substr(0, text.rfind('\n')), "\n ", ":"),
                                   "Choose another device in the toolbar.", Place{.key = "compute.backend"});
        check_result.lacks_device = true;
    }
}

CheckResult check_draft(const Draft& draft, const CheckResult& before) {
    CheckResult check_result;
    try {
        const Project project(draft.text, draft.path, draft.overrides);
        check_result.identity = {settings_of(project.tree)};
        for (const InputFile& input : project.inputs) check_result.identity->input_hashes.push_back(input.sha256);
        check_result.planned = project.problem->planned();
        check_plan(project, check_result);
        check_result.preview = before.identity && before.identity->is_same_as(*check_result.identity)
                                   ? before.preview
                                   : preview_of(project);
    } catch (const InputError& error) {
        check_result.error = error;
        check_result.further_errors = further_errors(draft.text, draft.path, error);
    } catch (const std::exception& error) {
        check_result.error.emplace(error.what(), "Try a smaller problem, or another device.");
    }
    return check_result;
}

}  // namespace

Value Draft::tree() const {
    std::string whole = text;
    for (const auto& [key, value] : overrides) whole = with_value(whole, key, value);
    return parse_toml(whole, path);
}

bool RunIdentity::is_same_as(const RunIdentity& other) const {
    // Data files are compared by their contents, not their paths.
    const auto references = file_references(settings);
    const auto is_path = [&](const Difference& difference) {
        return std::ranges::count(references, difference.path, &FileReference::key) > 0;
    };
    return input_hashes == other.input_hashes && std::ranges::all_of(differences(settings, other.settings), is_path);
}

Checker::Checker() {
    delay_.setSingleShot(true);
    connect(&delay_, &QTimer::timeout, this, &Checker::start);
}

void Checker::check(Draft draft, bool at_once) {
    waiting_ = std::move(draft);
    background_.cancel();
    delay_.start(at_once ? 0 : 150);
}

void Checker::start() {
    background_.run([this, draft = waiting_, before = last_with_preview_] {
        return [this, check_result = check_draft(draft, before)] {
            if (check_result.preview) last_with_preview_ = check_result;
            Q_EMIT checked(check_result);
        };
    });
}

}  // namespace orrery::ui
