#include "compute/cpu/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "compute/cpu/simd.hpp"
#include "compute/system/handover.hpp"

namespace orrery::cpu {

namespace {

/// One thread needs no arena.
thread_local bool works_alone = false;

/// An arena for one caller. Arenas are reused, since oneTBB frees one only after its workers have visited it, and so
/// falls ever further behind a loop of small runs on a busy machine.
class BorrowedArena {
public:
    explicit BorrowedArena(int threads) {
        const std::scoped_lock lock(idle().mutex);
        const auto found = idle().arenas.find(threads);
        node_ = idle().arenas.extract(found != idle().arenas.end() ? found : idle().arenas.emplace(threads, threads));
    }
    ~BorrowedArena() {
        const std::scoped_lock lock(idle().mutex);
        idle().arenas.insert(std::move(node_));
    }
    BorrowedArena(const BorrowedArena&) = delete;
    BorrowedArena& operator=(const BorrowedArena&) = delete;

    void execute(const std::function<void()>& work) const { node_.mapped().execute(work); }

private:
    using Arenas = std::multimap<int, tbb::task_arena>;
    struct Idle {
        std::mutex mutex;
        Arenas arenas;
    };

    /// Never destroyed, because another thread may still be running at exit.
    static Idle& idle() {
        static auto* const only = new Idle;
        return *only;
    }

    Arenas::node_type node_;
};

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
    BorrowedArena(threads).execute(work);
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
