#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct zip;

namespace orrery {

/// A read-only zip archive. All methods throw InputError.
class ZipArchive {
public:
    /// `kind` names the file type in messages, as in "a workbook".
    ZipArchive(const std::filesystem::path& path, std::string kind);

    [[nodiscard]] std::vector<std::string> names() const;

    /// The uncompressed size that the archive declares. Empty if there is no such member.
    [[nodiscard]] std::optional<std::size_t> size_of(const std::string& name) const;

    /// Verifies the checksum.
    [[nodiscard]] std::string read(const std::string& name) const;

    [[noreturn]] void refuse_damage(const std::string& cause) const;

private:
    std::unique_ptr<zip, void (*)(zip*)> zip_;
    std::string kind_;
};

}  // namespace orrery
