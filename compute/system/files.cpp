#include "compute/system/files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "compute/system/file_lock.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void require_for_path(bool succeeded, const fs::path& path) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), path.string());
}

}  // namespace

void read_in_blocks(const fs::path& path, const std::function<void(std::string_view)>& take) {
    const File file(std::fopen(path.c_str(), "rbe"), &std::fclose);
    require_for_path(file != nullptr, path);
    std::string block(std::size_t{1} << 16U, '\0');
    while (std::feof(file.get()) == 0) {
        const std::size_t bytes = std::fread(block.data(), 1, block.size(), file.get());
        require_for_path(std::ferror(file.get()) == 0, path);
        take(std::string_view(block).substr(0, bytes));
    }
}

std::string read_file(const fs::path& path) {
    std::string text;
    std::error_code unknown;
    if (const auto bytes = fs::file_size(path, unknown); !unknown) text.reserve(bytes);
    prefer_huge_pages(text.data(), text.capacity());
    read_in_blocks(path, [&](std::string_view block) { text += block; });
    return text;
}

fs::path temporary_beside(const fs::path& path) {
    static std::atomic<int> serial;
    return path.string() + ".part-" + std::to_string(getpid()) + "-" + std::to_string(serial++);
}

void remove_temporaries_beside(const fs::path& path) {
    const std::string start = path.filename().string() + ".part-";
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored)) {
        const std::string name = entry.path().filename();
        if (name.starts_with(start) && name.find_first_not_of("0123456789-", start.size()) == std::string::npos &&
            name.find('-', start.size()) != std::string::npos)
            fs::remove(entry.path(), ignored);
    }
}

void write_file_atomically(const fs::path& path, const std::vector<std::string_view>& parts) {
    write_file_in_pieces(path, [&](const WriteBytes& write) {
        for (const auto part : parts) write(part);
    });
}

void write_file_in_pieces(const fs::path& path, const std::function<void(const WriteBytes&)>& produce) {
    replace_file(path, [&](const fs::path& temporary) {
        const File file(std::fopen(temporary.c_str(), "wbe"), &std::fclose);
        require_for_path(file != nullptr, path);
        produce([&](std::string_view part) {
            require_for_path(part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size(), path);
        });
        require_for_path(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0, path);
    });
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& make) {
    const fs::path target = resolve_symlink(path);  // So that a link stays one.
    const fs::path temporary = temporary_beside(target);
    try {
        make(temporary);
        if (fs::exists(target)) fs::permissions(temporary, fs::status(target).permissions());
        fs::rename(temporary, target);
    } catch (...) {
        std::error_code ignored;
        fs::remove(temporary, ignored);
        throw;
    }
}

std::string sha256_of_file(const fs::path& path) {
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (!hash || EVP_DigestInit(hash.get(), EVP_sha256()) != 1) throw std::bad_alloc();
    read_in_blocks(path, [&](std::string_view block) { EVP_DigestUpdate(hash.get(), block.data(), block.size()); });
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal(hash.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace orrery
