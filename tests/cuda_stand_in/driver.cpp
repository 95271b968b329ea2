// A strict stand-in for the CUDA driver. It says nothing of speed, and is never shipped.
//
// Work waits in its stream until that is synchronised. Memory starts as NaN and ends at a guard page. A call from a
// thread with no context, a copy outside pinned or device memory, and a launch past the card's limits all fail.
// STAND_IN_VERSION, STAND_IN_ARCHITECTURE and STAND_IN_MEMORY describe another card; with STAND_IN_LOSE_AT=N the card
// is lost at launch N. STAND_IN_CARDS gives up to four, each of which knows only its own memory, streams and modules.
// STAND_IN_ROOM is the memory that can really be had, if that is less than the card says. With
// STAND_IN_TRACE each launch prints its kernel's library, groups, threads and bytes of shared memory.
// STAND_IN_INTEGRATED=1 makes it an integrated GPU. STAND_IN_MULTIPROCESSORS is the width of the card, STAND_IN_SHARED
// the shared memory of a block, STAND_IN_FLOAT64_SLOWDOWN the ratio of the two precisions' rates, and
// STAND_IN_START_ERROR what cuInit returns. With STAND_IN_SHUFFLE=SEED blocks and threads run in a random order.

#include <dlfcn.h>
#include <sys/mman.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "../failing_calls.hpp"
#include "block.hpp"
#include "driver.hpp"

namespace {

using stand_in::Module;

enum Status : int {  // NOLINT(performance-enum-size): CUresult is an int.
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    not_initialised = 3,
    invalid_image = 200,
    invalid_context = 201,
    not_found = 500,
    not_ready = 600,
    illegal_address = 700,
    unknown = 999,
};

constexpr std::size_t page = 4096;

struct Stream {
    std::vector<std::function<std::string()>> work;
};

using Event = std::shared_ptr<std::chrono::steady_clock::time_point>;

struct Card {
    int context_users = 0;
    Status sticky = success;
    std::size_t used = 0, launches = 0;
    std::map<std::uint64_t, std::size_t> memory, pinned;
    std::set<Stream*> streams;
    std::set<Module*> modules;
};

/// One mutex serves all cards, as their kernels are the same libraries.
struct Driver {
    std::mutex mutex;
    bool initialised = false;
    std::array<Card, 4> cards;
};

Driver& driver() {
    static auto* const only = new Driver;
    return *only;
}

thread_local Card* current_context = nullptr;

Card& card() {
    return *current_context;
}

std::size_t setting(const char* name, std::size_t fallback) {
    const char* value = std::getenv(name);
    return value == nullptr ? fallback : std::stoull(value);
}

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

void* pointer_to(std::uint64_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool within(const std::map<std::uint64_t, std::size_t>& blocks, std::uint64_t address, std::size_t bytes) {
    auto block = blocks.upper_bound(address);
    return block != blocks.begin() && address + bytes <= std::prev(block)->first + std::prev(block)->second;
}

void drain(Stream& stream) {
    for (const auto& job : std::exchange(stream.work, {})) {
        const std::string fault = card().sticky == success ? job() : "";
        if (fault.empty()) continue;
        std::fprintf(stderr, "stand-in driver: %s\n", fault.c_str());
        card().sticky = illegal_address;
    }
}

/// As the real driver does before it frees anything.
void drain_all() {
    for (Stream* stream : card().streams) drain(*stream);
}

template <class Work>
Status in_context(Work work) {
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

Status enqueue_copy(Stream* stream, void* to, const void* from, std::size_t bytes, const void* host,
                    std::uint64_t device) {
    return unless_doomed(unknown, [&] {
        const bool valid = card().streams.contains(stream) && within(card().memory, device, bytes) &&
                           within(card().pinned, reinterpret_cast<std::uint64_t>(host), bytes);
        if (!valid) return invalid_value;
        stream->work.emplace_back([=] {
            std::memcpy(to, from, bytes);
            return std::string();
        });
        return success;
    });
}

template <class T, class Value>
Status answer(T* place, Value value) {
    *place = static_cast<T>(value);
    return driver().initialised ? success : not_initialised;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

bool stand_in_enqueue(void* any_stream, std::uint64_t address, std::size_t bytes, const std::function<void()>& work) {
    return success == in_context([&] {
               auto* stream = static_cast<Stream*>(any_stream);
               if (!card().streams.contains(stream) || (bytes > 0 && !within(card().memory, address, bytes)))
                   return invalid_value;
               stream->work.emplace_back([work] {
                   work();
                   return std::string();
               });
               return success;
           });
}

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
        std::memset(start, 0xFF, size);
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
        *memory = std::malloc(bytes);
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

Status cuMemcpyHtoDAsync_v2(std::uint64_t to, const void* from, std::size_t bytes, Stream* stream) {
    return enqueue_copy(stream, pointer_to(to), from, bytes, from, to);
}

Status cuMemcpyDtoHAsync_v2(void* to, std::uint64_t from, std::size_t bytes, Stream* stream) {
    return enqueue_copy(stream, to, pointer_to(from), bytes, to, from);
}

Status cuStreamCreate(Stream** stream, unsigned) {
    return unless_doomed(out_of_memory, [&] { return answer(stream, *card().streams.insert(new Stream).first); });
}

Status cuStreamSynchronize(Stream* stream) {
    return in_context([&] {
        if (!card().streams.contains(stream)) return invalid_value;
        drain(*stream);
        return success;
    });
}

Status cuStreamDestroy_v2(Stream* stream) {
    return in_context([&] {
        if (card().streams.erase(stream) == 0) return invalid_value;
        drain(*stream);
        delete stream;
        return success;
    });
}

Status cuEventCreate(Event** event, unsigned) {
    return in_context([&] { return answer(event, new Event(new Event::element_type)); });
}

Status cuEventDestroy_v2(Event* event) {
    delete event;
    return success;
}

Status cuEventRecord(Event* event, Stream* stream) {
    **event = {};
    return stand_in_enqueue(stream, 0, 0, [moment = *event] { *moment = std::chrono::steady_clock::now(); })
               ? success
               : invalid_value;
}

Status cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    if (**start == Event::element_type() || **end == Event::element_type()) return not_ready;
    return answer(milliseconds, std::chrono::duration<double, std::milli>(**end - **start).count());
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
                             number("stand_in_most_threads")};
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
    return in_context([&] { return dlsym(module->library, name) == nullptr ? not_found : answer(function, module); });
}

Status cuFuncSetAttribute(Module* function, int attribute, int value) {
    return in_context([&] {
        return attribute == 8 && value <= most_shared_bytes() ? answer(&function->shared_allowed, value)
                                                              : invalid_value;
    });
}

Status cuLaunchKernel(Module* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream, void** parameters,
                      void** extra) {
    return unless_doomed(unknown, [&] {
        const bool valid = card().streams.contains(stream) && card().modules.contains(function) && extra == nullptr &&
                           grid_x > 0 && grid_y > 0 && grid_y <= 65535 && grid_z * block_y * block_z == 1 &&
                           block_x > 0 && block_x <= std::min(function->most_threads, 1024U) &&
                           shared_bytes <= function->shared_allowed;
        if (!valid) return invalid_value;
        const auto* arguments = static_cast<const std::byte*>(parameters[0]);
        stand_in::Launch launch{function,
                                {grid_x, grid_y},
                                block_x,
                                shared_bytes,
                                {arguments, arguments + function->argument_bytes},
                                setting("STAND_IN_SHUFFLE", 0)};
        if (setting("STAND_IN_TRACE", 0) != 0) {
            std::fprintf(stderr, "launch %u %u %u %s\n", grid_x * grid_y, block_x, shared_bytes,
                         function->path.c_str());
        }
        const bool lost = ++card().launches == setting("STAND_IN_LOSE_AT", 0);
        stream->work.emplace_back(
            [launch = std::move(launch), lost] { return lost ? "the card is lost, as asked" : execute(launch); });
        return success;
    });
}
}
// NOLINTEND(readability-identifier-naming)
