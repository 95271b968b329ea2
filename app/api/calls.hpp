#pragma once

#include <atomic>
#include <functional>

#include "app/api/orrery.h"
#include "app/json.hpp"
#include "models/settings/setting.hpp"

struct orrery_token {  // NOLINT(readability-identifier-naming)
    std::atomic<bool> is_cancelled;
};

/// Error handling and argument checks shared by the functions of the C API.
namespace orrery::api {

/// Thrown to end an API call with this status, after its output arguments have been set.
struct StatusError : std::runtime_error {
    StatusError(orrery_status code, const std::string& message) : runtime_error(message), status(code) {}

    orrery_status status;
};

/// These set the thread's last error from the exception being handled, or clear it.
orrery_status record_failure() noexcept;
orrery_status record_success() noexcept;

template <class Work>
orrery_status call(Work work) noexcept {
    try {
        work();
        return record_success();
    } catch (...) {
        return record_failure();
    }
}

/// Throws InputError, naming the parameter, if the pointer is null.
template <class T>
T* non_null(T* pointer, const char* name) {
    if (pointer == nullptr) throw InputError("this argument is a null pointer", "See orrery.h.", {.key = name});
    return pointer;
}

/// The same check for an output parameter, which it also sets to null.
template <class T>
T*& clear_output(T** pointer, const char* name) {
    return *non_null(pointer, name) = nullptr;
}

/// Returns a string that the caller frees with `orrery_free_text`.
char* allocate_json_text(const Json& object);

/// Converts a JSON object to a table. A JSON null becomes an absent value.
Value::Table parse_options(const char* text);
Setting bind_options(const Value::Table& options, std::vector<Key> known);

/// The keys of `[compute]` that `orrery_set_defaults` has set.
Value::Table process_defaults();

}  // namespace orrery::api
