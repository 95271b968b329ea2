#pragma once

#include "app/run/placement.hpp"
#include "app/steps/step_sink.hpp"

namespace orrery {

/// Takes a project through the steps that its caller asks for. Not thread-safe.
///
/// It stays on the device that it began on. A step that is refused or interrupted can be followed by another. After one
/// that failed, only the results can be read.
class Stepper {
public:
    /// The project `is_online`. Throws as `run_project` does, or RunError, or `Interrupted`.
    Stepper(Project project, RunOptions options);
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;

    [[nodiscard]] const Project& project() const { return *project_; }
    [[nodiscard]] const Attributes& attributes() const { return sink_.attributes; }

    /// Only for a model with a state. `stop` may be null.
    void step(const StepArguments& arguments, const std::atomic<bool>* stop);

    /// The step of a model without one: runs this project, and keeps its results.
    void run(const Project& project, const std::atomic<bool>* stop);

    /// Goes on with the same state and other settings.
    void change(Project project);

    /// With that dataset up to date. For an empty name only the shapes are.
    MemoryResult& results(std::string_view dataset);

    [[nodiscard]] std::vector<std::string> live_names() const;
    LiveArray live_array(const std::string& name);

private:
    void accept(const Plan& plan, const Project& project) const;
    void take_remarks(const Plan& plan);

    /// Runs `work` on the project's threads. Any exception but InputError and `Interrupted` ends the stepping.
    template <class Work>
    void guarded(const std::atomic<bool>* stop, Work work);

    std::unique_ptr<const Project> project_;
    const ComputeOptions compute_;
    RunOptions options_;
    StepSink sink_;
    std::optional<Plan> plan_;
    std::optional<Lease> lease_;
    Target target_;
    Budget budget_;
    std::unique_ptr<OnlineSolver> solver_;
    std::string failure_;
};

}  // namespace orrery
