#include "app/run/run.hpp"

#include "app/api/calls.hpp"
#include "app/api/project_draft.hpp"
#include "app/api/result_handle.hpp"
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

Key run_keys() {
    using enum Key::Type;
    std::vector<Key> keys = project_keys().member("compute").members;
    keys.push_back({.name = "output", .type = text, .fallback = {""}});
    keys.push_back({.name = "max_time", .unit = "s", .least = 0, .or_infinite = true});
    for (const char* flag : {"resume", "force", "verbose", "allow_kernel_source"})
        keys.push_back({.name = flag, .type = boolean, .fallback = {false}});
    return {.type = table, .members = keys};
}

RunOptions run_options(const Setting& keys) {
    RunOptions options{.output = keys["output"].text(),
                       .resume = keys["resume"].flag(),
                       .force = keys["force"].flag(),
                       .verbose = keys["verbose"].flag()};
    if (options.output.empty() && options.resume)
        keys["resume"].refuse("only a result in a file can be resumed", "Give an `output`.");
    options.is_kept_in_memory = options.output.empty();
    if (keys["max_time"].given) options.max_seconds = keys["max_time"].number();
    if (keys["allow_kernel_source"].flag()) options.allows_source = any_source;
    return options;
}

void run(const ProjectDraft& draft, Value::Table asked, const orrery_token* token, CallbackWatcher& watcher,
         orrery_result*& result) {
    static const Key known = run_keys();
    RunOptions options = run_options(bind(known, {asked}, {}, {}));
    options.stop = token != nullptr ? &token->is_cancelled : nullptr;
    std::erase_if(asked, [](const Value::Entry& entry) {
        return entry.value.is_absent() ||
               std::ranges::count(project_keys().member("compute").members, entry.name, &Key::name) == 0;
    });
    EarlyOpening opening;
    const Project project =
        draft.finish(asked, process_defaults(),
                     options.output.empty() ? std::string(InMemoryArrays::no_file) : options.output.filename().string(),
                     opening.before_inputs());

    auto memory = std::make_unique<MemoryResult>();
    std::vector<Watcher*> watchers{&watcher};
    if (options.is_kept_in_memory) watchers.push_back(memory.get());
    const RunOutcome outcome = run_project(project, options, watchers);
    if (outcome.error.starts_with(lost_result_prefix)) throw StatusError(ORRERY_FAILED, outcome.error);
    result = options.is_kept_in_memory ? new orrery_result(project, outcome.attributes, std::move(memory))
                                       : new orrery_result(options.output);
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
        run(*non_null(project, "project"), parse_options(options), token, watcher, made);
    });
}
