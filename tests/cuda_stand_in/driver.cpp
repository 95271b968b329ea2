// A strict stand-in for the CUDA driver. It says nothing of speed, and is never shipped.
//
// Work waits in its stream until that is synchronised. Memory starts as NaN and ends at a guard page. A call from a
// thread with no context, a copy outside pinned or device memory, and a launch past the card's limits all fail.
// STAND_IN_VERSION, STAND_IN_ARCHITECTURE and STAND_IN_MEMORY describe another card; with STAND_IN_LOSE_AT=N the card
// is lost at launch N. STAND_IN_CARDS gives up to four, each of which knows only its own memory, streams and modules.
// STAND_IN_ROOM is the memory that can really be had, if that is less than the card says.
// STAND_IN_INTEGRATED=1 makes it an integrated GPU. STAND_IN_MULTIPROCESSORS is the width of the card, STAND_IN_SHARED
// the shared memory of a block, STAND_IN_FLOAT64_SLOWDOWN the ratio of the two precisions' rates, and
// STAND_IN_START_ERROR what cuInit returns. With STAND_IN_SHUFFLE=SEED blocks and threads run in a random order.
//
// For tests/benchmarks/gpu-budgets: STAND_IN_SKIP is a shell pattern of the kernels not to run, with which memory
// starts as zeros. STAND_IN_COUNT=1 counts barriers and bank conflicts in each launch's first block. See also
// report.hpp.

#include <dlfcn.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <utility>

#include "card.hpp"

using namespace stand_in;

namespace {

constexpr std::size_t page = 4096;

std::size_t card_count() {
    return std::min(setting("STAND_IN_CARDS", 1), driver().cards.size());
}

std::size_t total_memory() {
    return setting("STAND_IN_MEMORY", std::size_t{4} << 30U);
}

int most_shared_bytes() {
    return static_cast<int>(setting("STAND_IN_SHARED", 227U << 10U));
}

std::size_t whole_pages(std::size_t bytes) {
    return (bytes + page - 1) / page * page;
}

/// As the real driver does before it frees anything.
void drain_all() {
    for (const auto& [handle, stream] : card().streams) drain(*stream);
}

/// The library's uninitialised data, but for the dynamic shared memory within it.
std::array<std::span<std::byte>, 2> static_shared_of(void* library) {
    const auto* ends = static_cast<std::byte* const*>(dlsym(library, "stand_in_static_shared"));
    return {std::span(ends[0], ends[1]), std::span(ends[2], ends[3])};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

Status cuInit(unsigned flags) {
    driver().initialised = flags == 0;
    return flags == 0 ? static_cast<Status>(setting("STAND_IN_START_ERROR", success)) : invalid_value;
}

// clang-format off
Status cuDriverGetVersion(int* version) { return answer(version, setting("STAND_IN_VERSION", 13000)); }
Status cuGetErrorString(Status, const char** text) { return answer(text, "an error of the stand-in driver"); }
Status cuDeviceGetCount(int* count) { return answer(count, card_count()); }
Status cuDeviceGet(int* device, int index) { return std::cmp_less(index, card_count()) ? answer(device, index) : invalid_value; }
Status cuDeviceTotalMem_v2(std::size_t* bytes, int) { return answer(bytes, total_memory()); }
// clang-format on

Status cuDeviceGetName(char* name, int room, int) {
    std::snprintf(name, static_cast<std::size_t>(room), "Stand-in (no GPU)");
    return success;
}

Status cuDeviceGetUuid_v2(std::array<unsigned char, 16>* uuid, int device) {
    uuid->fill(static_cast<unsigned char>(0xA0 + device));
    return success;
}

Status cuDeviceGetAttribute(int* value, int attribute, int) {
    const auto architecture = static_cast<int>(setting("STAND_IN_ARCHITECTURE", 90));
    const std::map<int, int> known{{1, 1024},
                                   {13, 1'980'000},
                                   {16, static_cast<int>(setting("STAND_IN_MULTIPROCESSORS", 132))},
                                   {18, static_cast<int>(setting("STAND_IN_INTEGRATED", 0))},
                                   {75, architecture / 10},
                                   {76, architecture % 10},
                                   {87, static_cast<int>(setting("STAND_IN_FLOAT64_SLOWDOWN", 2))},
                                   {97, most_shared_bytes()}};
    return known.contains(attribute) ? answer(value, known.at(attribute)) : invalid_value;
}

Status cuDevicePrimaryCtxRetain(void** context, int device) {
    const std::scoped_lock lock(driver().mutex);
    Card& own = driver().cards.at(static_cast<std::size_t>(device));
    ++own.context_users;
    return answer(context, &own);
}

Status cuDevicePrimaryCtxRelease_v2(int device) {
    const std::scoped_lock lock(driver().mutex);
    --driver().cards.at(static_cast<std::size_t>(device)).context_users;
    return success;
}

Status cuCtxSetCurrent(void* context) {
    current_context = nullptr;
    for (Card& own : driver().cards) {
        if (&own == context) current_context = &own;
    }
    return current_context == context ? success : invalid_context;
}

Status cuCtxSynchronize() {
    return in_context([] {
        ++report().waits;
        drain_all();
        return success;
    });
}

Status cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    return in_context([&] { return answer(free, (*total = total_memory()) - card().used); });
}

Status cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
    return unless_doomed(out_of_memory, [&] {
        if (bytes == 0) return invalid_value;
        if (card().used + bytes > setting("STAND_IN_ROOM", total_memory())) return out_of_memory;
        const std::size_t size = whole_pages(bytes);
        auto* start = static_cast<std::byte*>(
            mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        std::memset(start, std::getenv("STAND_IN_SKIP") == nullptr ? 0xFF : 0, size);
        mprotect(start + size, page, PROT_NONE);
        *address = reinterpret_cast<std::uint64_t>(start + size - bytes) / 16 * 16;
        card().memory[*address] = bytes;
        card().used += bytes;
        ++failing_calls::blocks_held;
        return success;
    });
}

Status cuMemFree_v2(std::uint64_t address) {
    return in_context([&] {
        drain_all();
        const auto block = card().memory.extract(address);
        if (!block) return invalid_value;
        card().used -= block.mapped();
        --failing_calls::blocks_held;
        munmap(pointer_to(address / page * page), whole_pages(block.mapped()) + page);
        return success;
    });
}

Status cuMemAllocHost_v2(void** memory, std::size_t bytes) {
    return unless_doomed(out_of_memory, [&] {
        *memory = std::memset(std::malloc(bytes), 0xFF, bytes);
        card().pinned[reinterpret_cast<std::uint64_t>(*memory)] = bytes;
        ++failing_calls::blocks_held;
        return success;
    });
}

Status cuMemFreeHost(void* memory) {
    return in_context([&] {
        drain_all();
        if (card().pinned.erase(reinterpret_cast<std::uint64_t>(memory)) == 0) return invalid_value;
        std::free(memory);
        --failing_calls::blocks_held;
        return success;
    });
}

Status cuModuleLoadData(Module** module, const char* image) {
    return unless_doomed(out_of_memory, [&] {
        void* library = dlopen(image, RTLD_NOW | RTLD_LOCAL);
        if (library == nullptr) return invalid_image;
        const auto number = [&](const char* name) { return *static_cast<const unsigned*>(dlsym(library, name)); };
        *module = new Module{library,
                             image,
                             reinterpret_cast<decltype(Module::run)>(dlsym(library, "stand_in_run")),
                             static_cast<std::byte*>(dlsym(library, "shared_memory")),
                             number("stand_in_argument_bytes"),
                             number("stand_in_most_threads"),
                             static_shared_of(library)};
        card().modules.insert(*module);
        return success;
    });
}

Status cuModuleUnload(Module* module) {
    return in_context([&] {
        drain_all();
        if (card().modules.erase(module) == 0) return invalid_value;
        dlclose(module->library);
        delete module;
        return success;
    });
}

Status cuModuleGetFunction(Module** function, Module* module, const char* name) {
    return in_context([&] {
        if (dlsym(module->library, name) == nullptr) return not_found;
        module->name = name + std::string_view("orrery_").size();
        return answer(function, module);
    });
}

Status cuFuncSetAttribute(Module* function, int attribute, int value) {
    return in_context([&] {
        return attribute == 8 && value <= most_shared_bytes() ? answer(&function->shared_allowed, value)
                                                              : invalid_value;
    });
}
}
// NOLINTEND(readability-identifier-naming)
