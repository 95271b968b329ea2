#include "block.hpp"

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <numeric>
#include <optional>
#include <random>

#include "bank_conflicts.hpp"
#include "report.hpp"

namespace stand_in {
namespace {

namespace context = boost::context;

constexpr int finished = -1, at_shuffle = -2;
constexpr unsigned warp_size = 32;
constexpr std::size_t canary_bytes = 4096;
constexpr std::byte poison{0xFF};

struct Fiber {
    context::fiber own, scheduler;
    int waiting_at = 0;
    unsigned index = 0;
    unsigned value = 0, source = 0;  ///< Of a shuffle. The source is out of range if its arguments are wrong.
};

Fiber* running;
BankConflicts conflicts;

void barrier(int line) {
    Fiber* self = running;
    self->waiting_at = line;
    self->scheduler = std::move(self->scheduler).resume();
}

unsigned shuffle(unsigned mask, unsigned value, unsigned lane, unsigned width) {
    Fiber* self = running;
    const bool valid = mask == ~0U && std::has_single_bit(width) && width <= warp_size && lane < width;
    self->value = value;
    self->source = valid ? self->index % warp_size / width * width + lane : warp_size;
    barrier(at_shuffle);
    return self->value;
}

void access(const void* instruction, std::size_t address, unsigned bytes) {
    conflicts.add(running->index % warp_size, instruction, address, bytes);
}

std::vector<unsigned> order_of(unsigned count, const Launch& launch, bool descending) {
    static std::minstd_rand random(launch.shuffle_seed);
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (descending) std::ranges::reverse(order);
    if (launch.shuffle_seed != 0) std::ranges::shuffle(order, random);
    return order;
}

/// Runs a warp to its next barrier. Returns how many shuffles it made, or nothing if they were not sound.
std::optional<std::size_t> run_warp(std::span<Fiber> warp, const Launch& launch, Thread& current, bool descending) {
    const auto order = order_of(static_cast<unsigned>(warp.size()), launch, descending);
    for (std::size_t shuffles = 0;; ++shuffles) {
        for (const unsigned lane : order) {
            running = &warp[lane];
            current.thread.x = running->index;
            running->own = std::move(running->own).resume();
        }
        running = nullptr;
        const auto waiting = std::ranges::count(warp, at_shuffle, &Fiber::waiting_at);
        if (waiting == 0) return shuffles;
        if (waiting != warp_size || std::ranges::count(warp, warp_size, &Fiber::source) > 0) return std::nullopt;
        std::array<unsigned, warp_size> offered{};
        std::ranges::transform(warp, offered.begin(), &Fiber::value);
        for (Fiber& fiber : warp) fiber.value = offered.at(fiber.source);
    }
}

std::string run_block(const Launch& launch, Index block, bool descending, bool is_counted) {
    static context::pooled_fixedsize_stack stacks(std::size_t{256} << 10U);
    Thread current{{}, block, launch.grid, barrier, shuffle, is_counted ? access : nullptr};
    std::vector<Fiber> fibers(launch.threads);
    for (unsigned index = 0; Fiber& fiber : fibers) {
        fiber.index = index++;
        fiber.own = context::fiber(std::allocator_arg, stacks, [&](context::fiber&& scheduler) {
            fiber.scheduler = std::move(scheduler);
            launch.module->run(&current, launch.arguments.data());
            fiber.waiting_at = finished;
            return std::move(fiber.scheduler);
        });
    }
    BlockCounts counts;
    while (fibers[0].waiting_at != finished) {
        std::optional<std::size_t> before;
        for (const unsigned warp : order_of((launch.threads + warp_size - 1) / warp_size, launch, descending)) {
            const unsigned first = warp * warp_size;
            const auto shuffles =
                run_warp(std::span(fibers).subspan(first, std::min(warp_size, launch.threads - first)), launch, current,
                         descending);
            // CUDA asks this only of a warp, but where shuffles go through shared memory they hold barriers.
            if (!shuffles || (before && before != shuffles))
                return "the threads of a block do not all meet at a shuffle";
            before = shuffles;
            if (is_counted) conflicts.finish_warp(counts);
        }
        if (std::ranges::count(fibers, fibers[0].waiting_at, &Fiber::waiting_at) != launch.threads)
            return "the threads of a block do not meet at one barrier";
        if (fibers[0].waiting_at != finished) ++counts.barriers;
    }
    if (is_counted) report().add_block(*launch.module, counts);
    return "";
}

}  // namespace

std::string execute(const Launch& launch) {
    static bool descending = false;
    std::byte* const shared = launch.module->shared_memory;
    const unsigned blocks = launch.is_skipped ? unsigned{launch.is_counted} : launch.grid.x * launch.grid.y;
    for (const unsigned block : order_of(blocks, launch, false)) {
        for (const auto range : launch.module->static_shared) std::ranges::fill(range, poison);
        std::fill_n(shared, launch.shared_bytes + canary_bytes, poison);
        descending = !descending;
        if (auto fault = run_block(launch, {block % launch.grid.x, block / launch.grid.x}, descending,
                                   launch.is_counted && block == 0);
            !fault.empty())
            return fault;
        if (std::count(shared + launch.shared_bytes, shared + launch.shared_bytes + canary_bytes, poison) !=
            canary_bytes) {
            return "a block wrote past its shared memory";
        }
    }
    return "";
}

}  // namespace stand_in
