#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace orrery {

/// Empty if the variable is not set.
std::string environment(const char* name);

/// True even if its value is empty.
bool is_in_environment(const char* name);

int process_id();

/// Threads that this process may use, by its affinity mask and its cgroup's quota.
int available_threads();

/// The machine's memory, or its cgroup's limit if that is less.
std::size_t memory_limit_bytes();

std::string processor_name();

/// The distribution and the kernel.
std::string system_name();

/// `ORRERY_CACHE_DIR`, else `orrery` in the XDG cache folder.
std::filesystem::path cache_folder();

bool standard_error_is_terminal();
bool has_display();

/// From now on SIGINT, SIGTERM and SIGHUP set the flag; a second SIGINT ends the process. A closed pipe or a file-size
/// limit fails only the write concerned.
std::atomic<bool>& stop_on_signals();

/// For memory that has not been touched yet. Huge pages are filled several times as fast.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Zeroed memory. A large block's pages are mapped on first touch, so several threads can share that cost.
class LazyMemory {
public:
    LazyMemory() = default;
    explicit LazyMemory(std::size_t bytes);

    [[nodiscard]] std::span<std::byte> bytes() const {
        return {memory_.get(), memory_ ? memory_.get_deleter().bytes : 0};
    }

private:
    struct Free {
        void operator()(std::byte* memory) const;

        std::size_t bytes;
    };
    std::unique_ptr<std::byte, Free> memory_;
};

/// Zeroed memory, aligned for any SIMD width. Large blocks ask for huge pages, which strided passes need.
class AlignedMemory {
public:
    AlignedMemory() = default;
    explicit AlignedMemory(std::size_t bytes);

    [[nodiscard]] std::byte* data() const { return memory_.get(); }
    [[nodiscard]] std::size_t size() const { return bytes_; }

private:
    std::shared_ptr<std::byte> memory_;
    std::size_t bytes_ = 0;
};

}  // namespace orrery
