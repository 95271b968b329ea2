#pragma once

#include <atomic>
#include <functional>

#include "app/api/orrery.h"
#include "app/json.hpp"
#include "models/settings/setting.hpp"

struct orrery_token {  // NOLINT(readability-identifier-naming)
    std::atomic<bool> is_cancelled;
};

/// What all functions of the C API need.
namespace orrery::api {

/// Ends a call with this status, after it has given what it has.
struct Ending : std::runtime_error {
    Ending(orrery_status code, const std::string& message) : runtime_error(message), status(code) {}

    orrery_status status;
};

/// Sets the thread's last error from the exception that is being handled, or clears it.
orrery_status note_failure() noexcept;
orrery_status note_success() noexcept;

template <class Work>
orrery_status call(Work work) noexcept {
    try {
        work();
        return note_success();
    } catch (...) {
        return note_failure();
    }
}

/// Refuses a null pointer by the name of its parameter.
template <class T>
T* given(T* pointer, const char* name) {
    if (pointer == nullptr) throw InputError("this argument is a null pointer", "See orrery.h.", {.key = name});
    return pointer;
}

/// The same for a place that a pointer comes back in, which it clears.
template <class T>
T*& cleared(T** pointer, const char* name) {
    return *given(pointer, name) = nullptr;
}

/// For `orrery_free_text`.
char* give_text(const Json& object);

/// A JSON object as a table. A null is an absent value.
Value::Table parse_options(const char* text);
Setting bind_options(const Value::Table& options, std::vector<Key> known);

/// The keys of `[compute]` that `orrery_set_defaults` has set.
Value::Table process_defaults();

}  // namespace orrery::api
