#include "report.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <utility>

namespace stand_in {
namespace {

constexpr std::int64_t second = 1'000'000'000;

thread_local int call_depth = 0;
thread_local std::int64_t entered_at = 0, in_driver = 0;

int system_clock_gettime(clockid_t clock, timespec* time) {
    static const auto next = reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
    return next(clock, time);
}

std::int64_t nanoseconds_of(clockid_t clock) {
    timespec time{};
    system_clock_gettime(clock, &time);
    return time.tv_sec * second + time.tv_nsec;
}

}  // namespace

DriverCall::DriverCall(bool is_counted) {
    if (call_depth++ > 0) return;
    if (is_counted) ++report().calls;
    entered_at = nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
}

DriverCall::~DriverCall() {
    if (--call_depth == 0) in_driver += nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) - entered_at;
}

Report& report() {
    static auto* const only = [] {
        if (std::getenv("STAND_IN_REPORT") != nullptr) std::atexit([] { report().write(); });
        return new Report;
    }();
    return *only;
}

void Report::add_launch(const Launch& launch) {
    Kernel& kernel = kernels_[launch.module->path];
    kernel.name = launch.module->name;
    kernel.threads = launch.threads;
    kernel.shared_bytes = launch.shared_bytes;
    ++kernel.launches_by_groups[launch.grid.x * launch.grid.y];
}

void Report::add_block(const Module& module, const BlockCounts& counts) {
    BlockCounts& most = kernels_[module.path].most;
    most = {std::max(most.barriers, counts.barriers), std::max(most.shared_cycles, counts.shared_cycles),
            std::max(most.bank_conflicts, counts.bank_conflicts)};
}

void Report::write() const {
    const char* path = std::getenv("STAND_IN_REPORT");
    if (path == nullptr) return;
    std::ofstream file(path);
    file << R"({"driver_calls": )" << calls << R"(, "waits": )" << waits << R"(, "copies": )" << copies
         << R"(, "bytes_sent": )" << bytes_sent << R"(, "bytes_fetched": )" << bytes_fetched << R"(, "kernels": [)";
    const char* comma = "";
    for (const auto& [library, kernel] : kernels_) {
        file << std::exchange(comma, ",") << R"({"name": )" << std::quoted(kernel.name) << R"(, "library": )"
             << std::quoted(library) << R"(, "threads": )" << kernel.threads << R"(, "shared_bytes": )"
             << kernel.shared_bytes << R"(, "barriers": )" << kernel.most.barriers << R"(, "shared_cycles": )"
             << kernel.most.shared_cycles << R"(, "bank_conflicts": )" << kernel.most.bank_conflicts
             << R"(, "launches_by_groups": [)";
        const char* inner_comma = "";
        for (const auto& [groups, launches] : kernel.launches_by_groups)
            file << std::exchange(inner_comma, ",") << '[' << groups << ',' << launches << ']';
        file << "]}\n";
    }
    file << "]}\n";
}

}  // namespace stand_in

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    using namespace stand_in;
    thread_local const bool is_main_thread = syscall(SYS_gettid) == getpid();
    if (clock != CLOCK_MONOTONIC || !is_main_thread) return system_clock_gettime(clock, time);
    static const std::int64_t start = nanoseconds_of(CLOCK_MONOTONIC);
    const std::int64_t now = start + nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) - in_driver;
    *time = {now / second, now % second};
    return 0;
}
