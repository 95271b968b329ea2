#include "app/run/run.hpp"

#include "app/api/calls.hpp"
#include "app/api/project_draft.hpp"
#include "app/api/result_handle.hpp"
#include "app/api/run_options.hpp"
#include "app/run/early_opening.hpp"
#include "app/run/output.hpp"

namespace orrery::api {
namespace {

/// Forwards progress to the caller's callback.
class CallbackWatcher : public Watcher {
public:
    CallbackWatcher(orrery_progress callback, void* user) : callback_(callback), user_(user) {}

    void progress(const Progress& progress) override {
        if (callback_ != nullptr)
            callback_(progress.fraction, progress.seconds_left.value_or(-1), progress.activity.c_str(), user_);
    }

private:
    orrery_progress callback_;
    void* user_;
};

void run(ProjectDraft draft, CallOptions asked, const orrery_token* token, CallbackWatcher& watcher,
         orrery_result*& result) {
    RunOptions& options = asked.run;
    options.stop = token != nullptr ? &token->is_cancelled : nullptr;
    draft.settle(asked.compute, process_defaults(), false);
    EarlyOpening opening;
    const Project project =
        draft.finish(options.output.empty() ? std::string(InMemoryArrays::no_file) : options.output.filename().string(),
                     false, opening.before_inputs());

    auto memory = std::make_unique<MemoryResult>();
    std::vector<Watcher*> watchers{&watcher};
    if (options.is_kept_in_memory) watchers.push_back(memory.get());
    const RunOutcome outcome = run_project(project, options, watchers);
    if (outcome.error.starts_with(lost_result_prefix)) throw StatusError(ORRERY_FAILED, outcome.error);
    result = options.is_kept_in_memory ? new ResultHandle(project, outcome.attributes, std::move(memory))
                                       : new ResultHandle(options.output);
    if (outcome.reason) throw ProjectError(*outcome.reason);
    if (!outcome.error.empty()) throw StatusError(ORRERY_FAILED, outcome.error);
    if (outcome.attributes.status != "complete") throw StatusError(ORRERY_INTERRUPTED, "the run was cancelled");
}

}  // namespace
}  // namespace orrery::api

using namespace orrery::api;

orrery_status orrery_run(const orrery_project* project, const char* options, const orrery_token* token,
                         orrery_progress progress, void* user, orrery_result** result) {
    return call([&] {
        orrery_result*& made = clear_output(result, "result");
        CallbackWatcher watcher(progress, user);
        run(*non_null(project, "project"), {options, false}, token, watcher, made);
    });
}
