#include "compute/system/file_marks.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <fstream>

#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr const char* attribute = "user.orrery.made";

fs::path record_of(const fs::path& file) {
    std::error_code absent;
    return cache_folder() / "made" / sha256(fs::canonical(file, absent).string());
}

}  // namespace

std::string file_stamp(const fs::path& file) {
    struct stat facts{};
    if (stat(file.c_str(), &facts) != 0) return "";
    return fmt::format("{}:{}:{}.{:09}", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
}

void mark_as_own(const fs::path& file) {
    const std::string stamp = file_stamp(file);
    if (stamp.empty() || setxattr(file.c_str(), attribute, stamp.data(), stamp.size(), 0) == 0) return;
    const fs::path record = record_of(file);
    std::error_code ignored;
    fs::create_directories(record.parent_path(), ignored);
    std::ofstream(record) << stamp;
}

bool is_own(const fs::path& file) {
    const std::string stamp = file_stamp(file);
    if (stamp.empty()) return false;
    std::array<char, 128> mark{};
    if (getxattr(file.c_str(), attribute, mark.data(), mark.size() - 1) > 0 && stamp == mark.data()) return true;
    std::string recorded;
    std::ifstream(record_of(file)) >> recorded;
    return recorded == stamp;
}

}  // namespace orrery
