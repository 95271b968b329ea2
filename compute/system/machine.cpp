#include "compute/system/machine.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>

#include "compute/base/precision.hpp"
#include "compute/base/text.hpp"
#include "compute/system/cgroups.hpp"
#include "compute/system/large_allocations.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t huge_page = std::size_t{2} << 20U;

std::atomic<bool> stop_requested;

/// The rest of the first line of `file` that starts with `prefix`.
std::string line_after(const char* file, std::string_view prefix) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        if (line.starts_with(prefix)) return line.substr(prefix.size());
    }
    return "";
}

std::size_t read_memory_limit() {
    auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    bytes = std::min(bytes, cgroup_limits().memory_bytes);
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
    }
    return bytes;
}

}  // namespace

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool is_in_environment(const char* name) {
    return std::getenv(name) != nullptr;
}

int process_id() {
    return getpid();
}

int available_threads() {
    cpu_set_t mask;
    auto threads = static_cast<double>(sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                                                     : sysconf(_SC_NPROCESSORS_ONLN));
    threads = std::min(threads, std::ceil(cgroup_limits().processors));
    return std::max(1, static_cast<int>(threads));
}

std::size_t memory_limit_bytes() {
    static const std::size_t least = read_memory_limit();
    return least;
}

std::string processor_name() {
    const std::string line = line_after("/proc/cpuinfo", "model name");
    return line.empty() ? "CPU" : std::string(trimmed(line.substr(line.find(':') + 1)));
}

std::string system_name() {
    return replace_all(line_after("/etc/os-release", "PRETTY_NAME="), "\"", "") + ", Linux " +
           line_after("/proc/sys/kernel/osrelease", "");
}

fs::path cache_folder() {
    if (auto chosen = environment("ORRERY_CACHE_DIR"); !chosen.empty()) return chosen;
    const auto xdg = environment("XDG_CACHE_HOME");
    return (xdg.empty() ? fs::path(environment("HOME")) / ".cache" : fs::path(xdg)) / "orrery";
}

bool standard_error_is_terminal() {
    return isatty(STDERR_FILENO) != 0;
}

bool has_display() {
    return !(environment("DISPLAY") + environment("WAYLAND_DISPLAY") + environment("QT_QPA_PLATFORM")).empty();
}

std::atomic<bool>& stop_on_signals() {
    struct sigaction action{};
    action.sa_handler = [](int) { stop_requested = true; };
    action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
    sigaction(SIGINT, &action, nullptr);
    action.sa_flags = SA_RESTART;  // Schedulers and `timeout` may send this one twice.
    sigaction(SIGTERM, &action, nullptr);
    struct sigaction inherited{};
    sigaction(SIGHUP, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Else it runs under nohup.
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, nullptr);
    sigaction(SIGXFSZ, &action, nullptr);
    return stop_requested;
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
    if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
        madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

LazyMemory::LazyMemory(std::size_t bytes) : memory_(static_cast<std::byte*>(cached_block(bytes)), {bytes}) {
    if (memory_) {
        std::memset(memory_.get(), 0, bytes);
        return;
    }
    memory_.reset(static_cast<std::byte*>(std::calloc(std::max<std::size_t>(bytes, 1), 1)));
    if (!memory_) throw std::bad_alloc();
    prefer_huge_pages(memory_.get(), bytes);
}

void LazyMemory::Free::operator()(std::byte* memory) const {
    free_block(memory, bytes);
}

AlignedMemory::AlignedMemory(std::size_t bytes) : bytes_(bytes) {
    constexpr std::size_t cache_line = 64;
    const std::size_t alignment = bytes >= huge_page / 2 ? huge_page : cache_line;
    const std::size_t padded = round_up(std::max<std::size_t>(bytes, 1), alignment);
    void* memory = cached_block(padded, alignment);
    if (memory == nullptr) {
        memory = std::aligned_alloc(alignment, padded);
        if (memory == nullptr) throw std::bad_alloc();
        prefer_huge_pages(memory, padded);
    }
    memory_.reset(static_cast<std::byte*>(memory), [padded](std::byte* own) { free_block(own, padded); });
    std::memset(memory, 0, bytes);
}

}  // namespace orrery
