#pragma once

#include <filesystem>

namespace orrery {

/// An exclusive lock for writing a file, which need not exist. It locks `NAME.lock` beside the file: a lock on the file
/// itself would conflict with HDF5's, and on an SMB share would fail every other descriptor's reads and writes. The
/// lock ends with the process. On a file system without locks, the file is not protected.
class FileLock {
public:
    /// Throws std::system_error if the folder cannot be opened.
    explicit FileLock(const std::filesystem::path& file);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    [[nodiscard]] bool is_held_by_another() const { return is_held_by_another_; }

    /// A path through the folder's descriptor, which stays valid when a folder above is renamed. Messages should show
    /// its `resolve_lock_path`.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Locks again if the lock file has been deleted. Another process may have locked it first.
    void renew();

private:
    void lock();

    int folder_, lock_ = -1;
    std::filesystem::path path_;
    bool is_held_by_another_ = false;
};

/// Whether any process holds the lock on this file. Creates no file.
bool is_file_locked(const std::filesystem::path& file);

/// Resolves a path through a lock's folder descriptor to its current name. Other paths are returned unchanged.
std::filesystem::path resolve_lock_path(const std::filesystem::path& path);

/// The file that a symbolic link leads to, or else the path itself.
std::filesystem::path resolve_symlink(const std::filesystem::path& path);

}  // namespace orrery
