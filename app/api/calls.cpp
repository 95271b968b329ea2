#include "app/api/calls.hpp"

#include <array>
#include <cstdlib>
#include <cstring>

#include "app/project/error_report.hpp"
#include "app/version.hpp"
#include "models/solver.hpp"

namespace orrery::api {
namespace {

thread_local std::string last_error;
thread_local std::optional<InputError> last_reason;

orrery_status record_status(orrery_status status, const char* message, const InputError* reason = nullptr) noexcept {
    try {
        last_reason.reset();
        if (reason != nullptr) last_reason = *reason;
        last_error = message;
    } catch (const std::bad_alloc&) {
        last_error = "out of memory";  // Fits the small-string buffer, so it does not allocate.
    }
    return status;
}

/// A key that was set through the API has no line, and there is no command line either.
orrery_status record_reason(orrery_status status, const InputError& error) noexcept {
    try {
        if (error.place().file != "command line") return record_status(status, error.what(), &error);
        const InputError of_key(error.cause(), error.hint(),
                                {.key = error.place().key, .source_line = error.place().source_line}, error.fix());
        return record_status(status, of_key.what(), &of_key);
    } catch (const std::bad_alloc&) {
        return record_status(status, "out of memory");
    }
}

Value value_of(const Json& item, const std::string& name, bool may_be_list) {
    if (item.is_null()) return {};
    if (item.is_boolean()) return {item.get<bool>()};
    if (item.is_string()) {
        if (item.get<std::string>().find('\0') == std::string::npos) return {item.get<std::string>()};
        throw InputError("this contains a null byte", "Remove it.", {.key = name});
    }
    if (item.is_number_integer() &&
        (!item.is_number_unsigned() || std::in_range<std::int64_t>(item.get<std::uint64_t>())))
        return {item.get<std::int64_t>()};
    if (item.is_number()) return {item.get<double>()};
    if (!item.is_array() || !may_be_list)
        throw InputError("this is nested too deeply",
                         "An option must be a number, a string, a boolean, or a list of those.", {.key = name});
    Value::List items;
    for (const Json& inner : item) items.push_back(value_of(inner, name, false));
    return {items};
}

}  // namespace

orrery_status record_success() noexcept {
    last_error.clear();
    last_reason.reset();
    return ORRERY_OK;
}

orrery_status record_failure() noexcept {
    try {
        throw;
    } catch (const StatusError& ending) {
        return record_status(ending.status, ending.what());
    } catch (const InputError& error) {
        return record_reason(ORRERY_BAD_INPUT, error);
    } catch (const ProjectError& error) {
        return record_reason(ORRERY_FAILED, error.reason());
    } catch (const Interrupted&) {
        return record_status(ORRERY_INTERRUPTED, "the call was cancelled");
    } catch (const BackendError& error) {
        return record_status(ORRERY_NO_BACKEND, error.what());
    } catch (const std::bad_alloc&) {
        return record_status(ORRERY_FAILED, "out of memory");
    } catch (const std::exception& error) {
        return record_status(ORRERY_FAILED, error.what());
    } catch (...) {
        return record_status(ORRERY_FAILED, "the callback threw an exception");
    }
}

char* allocate_json_text(const Json& object) {
    char* text = strdup(json_text(object).c_str());
    if (text == nullptr) throw std::bad_alloc();
    return text;
}

Value::Table parse_options(const char* text) {
    if (text == nullptr || *text == '\0') return {};
    const char* hint = R"(Give a JSON object, such as {"backend": "cpu"}.)";
    const auto refuse_depth = [&](int depth, Json::parse_event_t, const Json&) {
        if (depth > 8) throw InputError("the JSON is nested too deeply", hint, {.key = "options"});
        return true;
    };
    try {
        const Json object = Json::parse(text, refuse_depth);
        if (!object.is_object()) throw InputError("this must be a JSON object", hint, {.key = "options"});
        Value::Table options;
        for (const auto& [name, item] : object.items()) options.push_back({name, value_of(item, name, true)});
        return options;
    } catch (const Json::exception& error) {
        throw InputError(error.what(), hint, {.key = "options"});
    }
}

Setting bind_options(const Value::Table& options, std::vector<Key> known) {
    return bind({.type = Key::Type::table, .members = std::move(known)}, {options}, {}, {});
}

}  // namespace orrery::api

const char* orrery_version() {
    return orrery::program_version();
}

const char* orrery_last_error() {
    return orrery::api::last_error.c_str();
}

char* orrery_last_error_json() {
    using namespace orrery::api;
    try {
        return allocate_json_text(orrery::error_report(last_error, last_reason ? &*last_reason : nullptr));
    } catch (...) {
        return nullptr;
    }
}

void orrery_free_text(char* text) {
    std::free(text);
}

orrery_status orrery_token_new(orrery_token** token) {
    return orrery::api::call([&] {
        orrery_token*& made = orrery::api::clear_output(token, "token");
        made = new orrery_token;
    });
}

orrery_status orrery_cancel(orrery_token* token) {
    return orrery::api::call([&] { orrery::api::non_null(token, "token")->is_cancelled = true; });
}

void orrery_token_free(orrery_token* token) {
    delete token;
}
