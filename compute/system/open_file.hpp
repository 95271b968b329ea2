#pragma once

#include <filesystem>
#include <span>

namespace orrery {

/// An existing file, open for reading and writing at any offset. All calls throw std::system_error.
class OpenFile {
public:
    explicit OpenFile(const std::filesystem::path& path);
    ~OpenFile();
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;

    /// Other processes on this machine see writes in the order in which they were made.
    void write_at(std::size_t offset, std::span<const std::byte> bytes) const;
    void read_at(std::size_t offset, std::span<std::byte> bytes) const;

    /// Waits until what was written is on the disk.
    void sync() const;

    /// Allocates the disk space now, so that no later write to it can fail.
    void reserve(std::size_t offset, std::size_t bytes) const;
    void cut_at(std::size_t bytes) const;

    [[nodiscard]] bool is_named(const std::filesystem::path& path) const;

    /// Copies to a new file, even if this one has been deleted. Blocks of zeros stay sparse.
    void copy_to(const std::filesystem::path& path) const;

private:
    int descriptor_;
};

/// Whether the path leads to the file that is open under that descriptor.
bool is_same_file(int descriptor, const std::filesystem::path& path);

}  // namespace orrery
