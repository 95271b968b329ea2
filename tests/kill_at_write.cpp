// Preloaded into the binary: kills it, as kill -9 would, just before its Nth change to a file. N is KILL_AT_WRITE.

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace {

void count_write() {
    static long left = std::strtol(std::getenv("KILL_AT_WRITE"), nullptr, 10);
    if (--left == 0) std::raise(SIGKILL);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
    count_write();
    return syscall(SYS_pwrite64, file, bytes, count, offset);
}

ssize_t pwrite64(int file, const void* bytes, size_t count, off_t offset) {
    return pwrite(file, bytes, count, offset);
}

int ftruncate(int file, off_t length) noexcept {
    count_write();
    return static_cast<int>(syscall(SYS_ftruncate, file, length));
}

int ftruncate64(int file, off_t length) noexcept {
    return ftruncate(file, length);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
