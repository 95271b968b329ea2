#pragma once

#include <atomic>

/// What a driver for tests needs to make one of its calls fail, and to tell of leaks.
namespace failing_calls {

inline std::atomic<long> calls_made, doomed_call, blocks_held;

/// Every call that can fail asks.
inline bool this_one_fails() {
    return ++calls_made == doomed_call;
}

}  // namespace failing_calls

extern "C" {

/// Counts from here, and 0 dooms none. Returns how many were made since it was last called.
[[gnu::used]] inline long doom_call(long number) {
    failing_calls::doomed_call = number;
    return failing_calls::calls_made.exchange(0);
}

/// Of device memory and of pinned memory.
[[gnu::used]] inline long count_blocks_held() {
    return failing_calls::blocks_held;
}
}
