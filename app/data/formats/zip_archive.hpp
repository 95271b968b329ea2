#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct zip;

namespace orrery {

/// For reading. All throw InputError.
class ZipArchive {
public:
    /// `kind` is what messages call it, as in "a workbook".
    ZipArchive(const std::filesystem::path& path, std::string kind);

    [[nodiscard]] std::vector<std::string> names() const;

    /// As the archive says; nothing if it has no such member.
    [[nodiscard]] std::optional<std::size_t> size_of(const std::string& name) const;

    /// Its checksum is verified.
    [[nodiscard]] std::string read(const std::string& name) const;

    [[noreturn]] void refuse_damage(const std::string& cause) const;

private:
    std::unique_ptr<zip, void (*)(zip*)> zip_;
    std::string kind_;
};

}  // namespace orrery
