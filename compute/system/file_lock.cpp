#include "compute/system/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "compute/system/open_file.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr const char* descriptors = "/proc/self/fd";
constexpr int lock_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

fs::path lock_beside(const fs::path& file) {
    return file.string() + ".lock";
}

}  // namespace

FileLock::FileLock(const fs::path& file)
    : folder_(open(fs::absolute(file).parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    if (folder_ < 0) throw std::system_error(errno, std::generic_category(), file.string());
    const fs::path folder = fs::path(descriptors) / std::to_string(folder_);
    path_ = is_same_file(folder_, folder) ? folder / file.filename() : fs::absolute(file);
    lock();
}

FileLock::~FileLock() {
    if (lock_ >= 0) {
        // A file that is not empty is the user's, and only happens to have that name.
        const fs::path name = lock_beside(path_);
        if (is_same_file(lock_, name) && lseek(lock_, 0, SEEK_END) == 0) unlink(name.c_str());
        close(lock_);
    }
    close(folder_);
}

void FileLock::lock() {
    const fs::path name = lock_beside(path_);
    // The previous holder deletes the file before unlocking, so the lock just acquired may be on a deleted file.
    constexpr int max_attempts = 100;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        int file = open(name.c_str(), O_RDWR | O_CREAT | lock_flags, 0666);
        if (file < 0) file = open(name.c_str(), O_RDONLY | lock_flags);  // Another user's.
        if (file < 0) return;
        const int error = flock(file, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        is_held_by_another_ = error == EWOULDBLOCK;
        if (!is_held_by_another_ && is_same_file(file, name)) {
            lock_ = file;
            return;
        }
        close(file);
        if (is_held_by_another_) return;
    }
}

void FileLock::renew() {
    if (lock_ < 0 || is_same_file(lock_, lock_beside(path_))) return;
    close(std::exchange(lock_, -1));
    lock();
}

bool is_file_locked(const fs::path& file) {
    const int lock = open(lock_beside(resolve_symlink(file)).c_str(), O_RDONLY | lock_flags);
    if (lock < 0) return false;
    const bool is_held = flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(lock);
    return is_held;
}

fs::path resolve_lock_path(const fs::path& path) {
    if (path.parent_path().parent_path() != descriptors) return path;
    std::error_code closed;
    return fs::read_symlink(path.parent_path(), closed) / path.filename();
}

fs::path resolve_symlink(const fs::path& path) {
    std::error_code absent;
    return fs::is_symlink(path, absent) ? fs::weakly_canonical(path) : path;
}

}  // namespace orrery
