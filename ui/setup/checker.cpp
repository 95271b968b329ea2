#include "ui/setup/checker.hpp"

#include <fmt/format.h>

#include "app/project/changes.hpp"
#include "app/project/file_references.hpp"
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

/// A run that is told to stop before it starts shows its initial state. A large one would hold up the next check.
std::shared_ptr<const Result> preview_of(Project project) {
    constexpr double most_bytes = 5e8;
    const auto kept = std::make_shared<Preview>();
    const std::atomic<bool> stop = true;
    project.compute.backend = "cpu";
    project.compute.device.reset();
    project.study.reset();
    const Demand demand = project.problem->demand(project.compute.precision);
    if (demand.cpu_bytes <= most_bytes && std::ranges::count(demand.backends, "cpu") > 0)
        run_project(project, {.stop = &stop}, {kept.get()});
    return std::make_shared<const Result>(
        std::make_shared<const Catalogue>(
            project.text,
            kept->datasets().empty() ? project.problem->datasets(project.compute.precision) : kept->datasets(),
            project.path),
        kept, kept->pictures);
}

void judge_plan(const Project& project, Verdict& verdict) {
    try {
        const Plan plan(project);
        verdict.source = plan.source();
        verdict.warnings = plan.remarks.warnings;
        verdict.summary = fmt::format("{} of memory, {} of results\nRuns on {}", format_bytes(plan.memory_bytes()),
                                      format_bytes(plan.result_bytes), plan.where_and_why());
        if (project.study) verdict.summary.insert(0, "This is " + project.study->description() + "\n");
    } catch (const BackendError& error) {
        const std::string text = error.what();  // Its last line is the hint for the command line.
        verdict.error.emplace(replace_all(text.substr(0, text.rfind('\n')), "\n ", ":"),
                              "Choose another device in the toolbar.", Place{.key = "compute.backend"});
        verdict.lacks_device = true;
    }
}

Verdict judge(const Draft& draft, const Verdict& before) {
    Verdict verdict;
    try {
        const Project project(draft.text, draft.path, draft.overrides);
        verdict.recipe = {settings_of(project.tree)};
        for (const InputFile& input : project.inputs) verdict.recipe->input_hashes.push_back(input.sha256);
        judge_plan(project, verdict);
        verdict.preview =
            before.recipe && before.recipe->is_same_as(*verdict.recipe) ? before.preview : preview_of(project);
    } catch (const InputError& error) {
        verdict.error = error;
    } catch (const std::exception& error) {
        verdict.error.emplace(error.what(), "Try a smaller problem, or another device.");
    }
    return verdict;
}

}  // namespace

Value Draft::tree() const {
    std::string whole = text;
    for (const auto& [key, value] : overrides) whole = with_value(whole, key, value);
    return parse_toml(whole, path);
}

bool Recipe::is_same_as(const Recipe& other) const {
    // Data count by their contents, wherever they lie.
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
        return [this, verdict = judge(draft, before)] {
            if (verdict.preview) last_with_preview_ = verdict;
            Q_EMIT checked(verdict);
        };
    });
}

}  // namespace orrery::ui
