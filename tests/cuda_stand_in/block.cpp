#include "block.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <numeric>
#include <random>

namespace stand_in {
namespace {

namespace context = boost::context;

constexpr int finished = -1;
constexpr std::size_t canary_bytes = 4096;
constexpr std::byte poison{0xFF};

struct Fiber {
    context::fiber own, scheduler;
    int waiting_at = 0;
};

Fiber* running;

void barrier(int line) {
    Fiber* self = running;
    self->waiting_at = line;
    self->scheduler = std::move(self->scheduler).resume();
}

std::vector<unsigned> order_of(unsigned count, const Launch& launch, bool descending) {
    static std::minstd_rand random(launch.shuffle_seed);
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (descending) std::ranges::reverse(order);
    if (launch.shuffle_seed != 0) std::ranges::shuffle(order, random);
    return order;
}

std::string run_block(const Launch& launch, Index block, bool descending) {
    static context::pooled_fixedsize_stack stacks(std::size_t{256} << 10U);
    Thread current{{}, block, launch.grid, barrier};
    std::vector<Fiber> fibers(launch.threads);
    for (Fiber& fiber : fibers) {
        fiber.own = context::fiber(std::allocator_arg, stacks, [&](context::fiber&& scheduler) {
            fiber.scheduler = std::move(scheduler);
            launch.module->run(&current, launch.arguments.data());
            fiber.waiting_at = finished;
            return std::move(fiber.scheduler);
        });
    }
    while (fibers[0].waiting_at != finished) {
        for (const unsigned thread : order_of(launch.threads, launch, descending)) {
            current.thread.x = thread;
            running = &fibers[current.thread.x];
            running->own = std::move(running->own).resume();
        }
        running = nullptr;
        if (std::ranges::count(fibers, fibers[0].waiting_at, &Fiber::waiting_at) != launch.threads)
            return "the threads of a block do not meet at one barrier";
    }
    return "";
}

}  // namespace

std::string execute(const Launch& launch) {
    static bool descending = false;
    std::byte* const shared = launch.module->shared_memory;
    for (const unsigned block : order_of(launch.grid.x * launch.grid.y, launch, false)) {
        std::fill_n(shared, launch.shared_bytes + canary_bytes, poison);
        descending = !descending;
        if (auto fault = run_block(launch, {block % launch.grid.x, block / launch.grid.x}, descending); !fault.empty())
            return fault;
        if (std::count(shared + launch.shared_bytes, shared + launch.shared_bytes + canary_bytes, poison) !=
            canary_bytes) {
            return "a block wrote past its shared memory";
        }
    }
    return "";
}

}  // namespace stand_in
