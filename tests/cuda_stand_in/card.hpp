#pragma once

// The state that the stand-in driver's calls share.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "../failing_calls.hpp"
#include "block.hpp"
#include "report.hpp"

namespace stand_in {

enum Status : int {  // NOLINT(performance-enum-size): CUresult is an int.
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    not_initialised = 3,
    invalid_image = 200,
    invalid_context = 201,
    invalid_handle = 400,
    not_found = 500,
    not_ready = 600,
    illegal_address = 700,
    unknown = 999,
};

/// Each job returns the fault that it found, or nothing.
struct Stream : std::enable_shared_from_this<Stream> {
    std::deque<std::function<std::string()>> work;
    std::size_t jobs_done = 0;
};

struct Card {
    int context_users = 0;
    Status sticky = success;
    std::size_t used = 0, launches = 0;
    std::map<std::uint64_t, std::size_t> memory, pinned;
    std::map<Stream*, std::shared_ptr<Stream>> streams;
    std::set<Module*> modules;
};

/// One mutex serves all cards, as their kernels are the same libraries.
struct Driver {
    std::mutex mutex;
    bool initialised = false;
    std::array<Card, 4> cards;
};

inline Driver& driver() {
    static auto* const only = new Driver;
    return *only;
}

inline thread_local Card* current_context = nullptr;

inline Card& card() {
    return *current_context;
}

inline std::size_t setting(const char* name, std::size_t fallback) {
    const char* value = std::getenv(name);
    return value == nullptr ? fallback : std::stoull(value);
}

inline void* pointer_to(std::uint64_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Runs a stream's jobs until that many are done.
void drain(Stream& stream, std::size_t jobs = SIZE_MAX);

template <class Work>
Status in_context(Work work) {
    const DriverCall call;
    const std::scoped_lock lock(driver().mutex);
    if (current_context == nullptr || card().context_users == 0) return invalid_context;
    const Status status = work();
    return card().sticky == success ? status : card().sticky;
}

/// The same, for a call that a test may doom.
template <class Work>
Status unless_doomed(Status failure, Work work) {
    return in_context([&] { return failing_calls::this_one_fails() ? failure : work(); });
}

template <class T, class Value>
Status answer(T* place, Value value) {
    *place = static_cast<T>(value);
    return driver().initialised ? success : not_initialised;
}

}  // namespace stand_in
