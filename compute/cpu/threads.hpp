#pragma once

#include <cstddef>
#include <functional>

namespace orrery::cpu {

/// Runs `work` with at most `threads` threads serving the `parallel_for` calls in it.
void with_threads(int threads, const std::function<void()>& work);

/// How many threads may serve the caller.
std::size_t thread_count();

/// Calls `work(begin, end, thread)` on ranges that cover 0 to `count`, with denormals flushed. `thread` is below
/// `thread_count()`. Jobs of few `operations` in all (roughly, points times passes) stay on the calling thread.
void parallel_for(std::size_t count, std::size_t operations,
                  const std::function<void(std::size_t, std::size_t, std::size_t)>& work);

}  // namespace orrery::cpu
