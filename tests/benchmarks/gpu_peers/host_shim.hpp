// Lets g++ compile and run the kernels. Blocks run in turn, and so do a block's threads from one barrier to the next.
#include <math.h>
#include <ucontext.h>

#include <bit>
#include <functional>
#include <utility>
#include <vector>

#define __device__
#define __shared__ static

static struct {
    int x, y;
} threadIdx, blockIdx, blockDim, gridDim;

static void atomicAdd(double* target, double value) {
    *target += value;
}

static void atomicMax(unsigned long long* target, unsigned long long value) {
    if (value > *target) *target = value;
}

static long long __double_as_longlong(double value) {
    return std::bit_cast<long long>(value);
}

static int __double2hiint(double value) {
    return static_cast<int>(__double_as_longlong(value) >> 32);
}

namespace shim {

struct Fibre {
    ucontext_t context;
    bool done;
    char stack[1 << 15];
};

static Fibre fibres[256];
static ucontext_t scheduler;
static std::function<void()> body;

static void enter() {
    body();
    fibres[threadIdx.x].done = true;
}

static void resume(int thread) {
    threadIdx.x = thread;
    swapcontext(&scheduler, &fibres[thread].context);
}

static void start(int thread) {
    Fibre& fibre = fibres[thread];
    getcontext(&fibre.context);
    fibre.context.uc_stack.ss_sp = fibre.stack;
    fibre.context.uc_stack.ss_size = sizeof fibre.stack;
    fibre.context.uc_link = &scheduler;
    fibre.done = false;
    makecontext(&fibre.context, enter, 0);
    resume(thread);
}

// If the first thread meets no barrier then none does, and the others need no stacks of their own.
static void run_block() {
    start(0);
    if (fibres[0].done) {
        for (threadIdx.x = 1; threadIdx.x < blockDim.x; ++threadIdx.x) body();
        return;
    }
    for (int thread = 1; thread < blockDim.x; ++thread) start(thread);
    while (!fibres[0].done)
        for (int thread = 0; thread < blockDim.x; ++thread) resume(thread);
}

template <class... Parameters>
static void launch(void (*kernel)(Parameters...), int width, int height, int block, void** arguments) {
    [&]<std::size_t... k>(std::index_sequence<k...>) {
        body = [=] { kernel(*static_cast<Parameters*>(arguments[k])...); };
    }(std::index_sequence_for<Parameters...>());
    gridDim = {width, height};
    blockDim = {block, 1};
    for (blockIdx.y = 0; blockIdx.y < height; ++blockIdx.y)
        for (blockIdx.x = 0; blockIdx.x < width; ++blockIdx.x) run_block();
}

}  // namespace shim

static void __syncthreads() {
    swapcontext(&shim::fibres[threadIdx.x].context, &shim::scheduler);
}

#define EXPORT(name)                                                                    \
    extern "C" void launch_##name(int width, int height, int block, void** arguments) { \
        shim::launch(name, width, height, block, arguments);                            \
    }
