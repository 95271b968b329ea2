#include "app/api/run_options.hpp"

#include "app/api/calls.hpp"
#include "compute/system/large_allocations.hpp"

namespace orrery::api {
namespace {

Key option_keys(bool is_online) {
    using enum Key::Type;
    std::vector<Key> keys = project_keys().member("compute").members;
    keys.push_back({.name = "allow_kernel_source", .type = boolean, .fallback = {false}});
    if (is_online) return {.type = table, .members = keys};
    keys.push_back({.name = "output", .type = text, .fallback = {""}});
    keys.push_back({.name = "max_time", .unit = "s", .least = 0, .or_infinite = true});
    for (const char* flag : {"resume", "force", "verbose"})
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
    return options;
}

}  // namespace

CallOptions::CallOptions(const char* json, bool is_online) : compute(parse_options(json)) {
    static const Key of_run = option_keys(false), of_start = option_keys(true);
    const Setting keys = bind(is_online ? of_start : of_run, {compute}, {}, {});
    if (!is_online) run = run_options(keys);
    if (keys["allow_kernel_source"].flag()) run.allows_source = any_source;
    std::erase_if(compute, [](const Value::Entry& entry) {
        return entry.value.is_absent() ||
               std::ranges::count(project_keys().member("compute").members, entry.name, &Key::name) == 0;
    });
    cache_freed_blocks();  // A program that makes one call will make more.
}

}  // namespace orrery::api
