#include "app/steps/stepper.hpp"

#include <fmt/format.h>

#include "app/run/output.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery {
namespace {

constexpr double seconds_between_polls = 0.25;

}  // namespace

template <class Work>
void Stepper::guarded(const std::atomic<bool>* stop, Work work) {
    if (!failure_.empty()) throw RunError("an earlier step has failed, so start again: " + failure_);
    options_.stop = stop;
    try {
        cpu::with_threads(compute_.threads, std::ref(work));
    } catch (const InputError&) {
        throw;
    } catch (const std::exception& error) {
        failure_ = error.what();
        sink_.attributes.status = "failed";
        throw;
    }
}

Stepper::Stepper(Project project, RunOptions options)
    : project_(std::make_unique<const Project>(std::move(project))),
      compute_(project_->compute),
      options_(std::move(options)),
      budget_(seconds_between_polls, [this] {
          // NOLINTNEXTLINE(bugprone-std-exception-baseclass): see its declaration.
          if (options_.stop != nullptr && *options_.stop) throw Interrupted();
      }) {
    sink_.project = project_.get();
    sink_.attributes = identity_of(*project_);
    if (!project_->model->has_state) return;

    // It takes no slot on its device, for which other runs would wait as long as it lives.
    const Plan& plan = plan_.emplace(*project_);
    accept(plan, *project_);
    options_.shares_devices = false;
    target_ = plan.on_cpu() ? plan.target_on(describe_cpu(), compute_)
                            : lease_.emplace(plan, compute_, options_, sink_, options_.device_bytes).target();
    sink_.attributes.backend = plan.choice.device.backend;
    sink_.attributes.device = plan.choice.device.name;
    sink_.note("runs on " + plan.where_and_why());
    for (const std::string& text : plan.remarks.notes) sink_.note(text);
    take_remarks(plan);
    guarded(options_.stop, [&] { solver_ = project_->problem->make_online_solver({target_, sink_, budget_}); });
}

void Stepper::accept(const Plan& plan, const Project& project) const {
    if (const std::string source = plan.source();
        !source.empty() && !(options_.allows_source && options_.allows_source(source)))
        throw ConsentNeeded(project.path, source);
}

void Stepper::take_remarks(const Plan& plan) {
    for (const std::string& text : plan.remarks.warnings) sink_.warn(text);
    for (const Violation& violation : plan.remarks.violations) sink_.stop_unless_accepted(violation);
}

void Stepper::step(const StepArguments& arguments, const std::atomic<bool>* stop) {
    guarded(stop, [&] { solver_->step(arguments, budget_); });
}

void Stepper::run(const Project& project, const std::atomic<bool>* stop) {
    options_.stop = stop;
    options_.is_kept_in_memory = true;
    sink_.lay_out({}, {});
    RunOutcome outcome = run_project(project, options_, {sink_.results.get()});
    sink_.attributes = std::move(outcome.attributes);
    if (outcome.reason) throw ProjectError(*outcome.reason);
    if (!outcome.error.empty()) throw RunError(outcome.error);
    if (sink_.attributes.status != "complete") throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass)
}

void Stepper::change(Project project) {
    if (solver_) {
        project.compute.backend = plan_->choice.device.backend;
        project.compute.device = plan_->on_cpu() ? std::nullopt : std::optional(plan_->choice.device.index);
    }
    auto changed = std::make_unique<const Project>(std::move(project));
    if (solver_) {
        const Plan plan(*changed);
        accept(plan, *changed);
        guarded(nullptr,
                [&] { solver_ = changed->problem->make_online_solver({target_, sink_, budget_, solver_.get()}); });
        sink_.project = changed.get();
        take_remarks(plan);
    }
    project_ = std::move(changed);
}

MemoryResult& Stepper::results(std::string_view dataset) {
    options_.stop = nullptr;
    const auto publish = [&] { solver_->publish(dataset); };
    if (solver_) cpu::with_threads(compute_.threads, std::ref(publish));
    return *sink_.results;
}

std::vector<std::string> Stepper::live_names() const {
    return solver_ ? solver_->live_names() : std::vector<std::string>();
}

LiveArray Stepper::live_array(const std::string& name) {
    const std::vector<std::string> names = live_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        throw InputError(fmt::format("there is no live array `{}`", abridged(name)),
                         names.empty() ? "This model has none. Read a copy of its results instead."
                                       : "The live arrays are: " + joined(names) + ".");
    LiveArray array;
    guarded(nullptr, [&] { array = solver_->live_array(static_cast<std::size_t>(found - names.begin())); });
    return array;
}

}  // namespace orrery
