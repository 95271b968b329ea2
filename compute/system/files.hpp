#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

// The functions here throw std::system_error.

std::string read_file(const std::filesystem::path& path);
void read_in_blocks(const std::filesystem::path& path, const std::function<void(std::string_view)>& take);

/// Even if the process is killed, `path` holds either its old contents or all of `parts`.
void write_file_atomically(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

/// The same, for contents that `produce` hands over piece by piece.
using WriteBytes = std::function<void(std::string_view)>;
void write_file_in_pieces(const std::filesystem::path& path, const std::function<void(const WriteBytes&)>& produce);

/// The same, for a file that `make` writes under the name that it is given.
void replace_file(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& make);

template <class T>
std::string_view as_text(std::span<T> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// An unused name in the folder of `path`, for a file that will be renamed to it.
std::filesystem::path temporary_beside(const std::filesystem::path& path);

/// Removes the temporaries that killed processes left, where possible. The caller must be the only writer of `path`.
void remove_temporaries_beside(const std::filesystem::path& path);

/// In lower-case hexadecimal.
std::string sha256_of_file(const std::filesystem::path& path);

}  // namespace orrery
