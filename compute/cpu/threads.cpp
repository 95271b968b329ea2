#include "compute/cpu/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>
#include <utility>

#include "compute/cpu/simd.hpp"
#include "compute/system/handover.hpp"

namespace orrery::cpu {

namespace {

/// One thread needs no arena, and making one takes longer than a small run.
thread_local bool works_alone = false;

}  // namespace

void with_threads(int threads, const std::function<void()>& work) {
    struct Restorer {
        bool before;
        ~Restorer() { works_alone = before; }
    } const restorer{std::exchange(works_alone, threads == 1)};
    if (threads == 1) {
        work();
        return;
    }
    // oneTBB starts no more threads than there are cores unless it is told to.
    std::optional<tbb::global_control> more;
    if (threads > tbb::info::default_concurrency()) {
        more.emplace(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(threads));
    }
    tbb::task_arena(threads).execute(work);
}

std::size_t thread_count() {
    return works_alone ? 1 : static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

void parallel_for(std::size_t count, std::size_t operations,
                  const std::function<void(std::size_t, std::size_t, std::size_t)>& work) {
    constexpr std::size_t operations_worth_a_thread = 16384;
    if (count < 2 || operations < 2 * operations_worth_a_thread || thread_count() == 1) {
        const FlushDenormals flush;
        work(0, count, 0);
        return;
    }
    const std::size_t grain = std::max<std::size_t>(1, count / (operations / operations_worth_a_thread));
    hand_over(&work);
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain), [&](const auto& range) {
        const FlushDenormals flush;
        take_over(&work);
        work(range.begin(), range.end(), static_cast<std::size_t>(tbb::this_task_arena::current_thread_index()));
        hand_over(&grain);
    });
    take_over(&grain);
}

}  // namespace orrery::cpu
