#include <mutex>

#include "app/api/calls.hpp"
#include "app/devices/survey.hpp"
#include "app/project/model_listing.hpp"
#include "app/project/project.hpp"
#include "compute/cuda/libraries.hpp"
#include "compute/discovery.hpp"
#include "compute/system/large_allocations.hpp"

namespace orrery::api {
namespace {

struct Defaults {
    std::mutex mutex;
    Value::Table table;
};

/// Never destroyed, because another thread may still be running at exit.
Defaults& defaults() {
    static auto* const only = new Defaults;
    return *only;
}

SurveyRequest survey_request(Value::Table options) {
    using enum Key::Type;
    // `true` selects all problems, like an empty list.
    for (auto& [name, value] : options) {
        if (const bool* flag = value.as<bool>(); flag != nullptr && (name == "selftest" || name == "benchmark"))
            value = *flag ? Value{Value::List()} : Value();
    }
    const Key& compute = project_keys().member("compute");
    const Setting keys = bind_options(options, {{.name = "selftest", .type = text, .form = Key::Form::list},
                                                {.name = "benchmark", .type = text, .form = Key::Form::list},
                                                {.name = "save", .type = boolean, .fallback = {false}},
                                                {.name = "report", .type = boolean, .fallback = {false}},
                                                {.name = "ceilings", .type = boolean, .fallback = {false}},
                                                compute.member("backend"),
                                                compute.member("device"),
                                                compute.member("precision")});
    SurveyRequest request{
        .save = keys["save"].flag(), .report = keys["report"].flag(), .ceilings = keys["ceilings"].flag()};
    for (const auto& [name, problems] : {std::pair{"selftest", &request.selftest}, {"benchmark", &request.benchmark}}) {
        if (keys[name].given) problems->emplace();
        for (const Setting& item : keys[name].items) (*problems)->push_back(item.text());
    }
    if (keys["backend"].given) request.backend = keys["backend"].text();
    if (keys["precision"].given) request.precision = keys["precision"].text();
    if (keys["device"].given) request.device = std::to_string(keys["device"].count());
    return request;
}

}  // namespace

Value::Table process_defaults() {
    const std::scoped_lock lock(defaults().mutex);
    return defaults().table;
}

}  // namespace orrery::api

using namespace orrery;
using namespace orrery::api;

orrery_status orrery_models(char** json) {
    return call([&] {
        char*& text = clear_output(json, "json");
        text = allocate_json_text(describe_models());
    });
}

orrery_status orrery_devices(const char* options, const orrery_token* token, char** json) {
    return call([&] {
        char*& text = clear_output(json, "json");
        std::string failures;
        const Survey survey = survey_devices(
            survey_request(parse_options(options)), token != nullptr ? &token->is_cancelled : nullptr,
            [&](const std::string& line, bool is_failure) { failures += is_failure ? "\n" + line : ""; });
        text = allocate_json_text(survey.found);
        if (token != nullptr && token->is_cancelled) throw StatusError(ORRERY_INTERRUPTED, "the call was cancelled");
        if (!survey.passed)
            throw StatusError(ORRERY_FAILED, "a device failed, or did not agree with the CPU" + failures);
    });
}

orrery_status orrery_set_defaults(const char* options) {
    return call([&] {
        const Value::Table changes = parse_options(options);
        bind_options(changes, project_keys().member("compute").members);
        const std::scoped_lock lock(defaults().mutex);
        for (const Value::Entry& change : changes) {
            std::erase_if(defaults().table, [&](const Value::Entry& entry) { return entry.name == change.name; });
            if (!change.value.is_absent()) defaults().table.push_back(change);
        }
    });
}

orrery_status orrery_add_cuda_folder(const char* path) {
    return call([&] { cuda::add_toolkit_folder(non_null(path, "path")); });
}

orrery_status orrery_memory(char** json) {
    return call([&] {
        char*& text = clear_output(json, "json");
        Json rows = Json::array();
        for (Device* device : opened_devices()) {
            const std::size_t used = device->totals.bytes_used, held = device->totals.bytes_held;
            rows.push_back({{"backend", device->info().backend},
                            {"index", device->info().index},
                            {"name", device->info().name},
                            {"used_bytes", used},
                            {"pooled_bytes", held - std::min(used, held)},
                            {"free_bytes", device->free_memory()}});
        }
        text = allocate_json_text({{"devices", rows}});
    });
}

orrery_status orrery_free_pool() {
    return call([] {
        for (Device* device : opened_devices()) device->empty_pools();
        release_free_memory();
    });
}
