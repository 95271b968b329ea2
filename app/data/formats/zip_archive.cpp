#include "app/data/formats/zip_archive.hpp"

#include <zip.h>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"

namespace orrery {

ZipArchive::ZipArchive(const std::filesystem::path& path, std::string kind)
    : zip_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard), kind_(std::move(kind)) {
    if (!zip_) refuse_damage("it is not a zip archive");
}

std::vector<std::string> ZipArchive::names() const {
    std::vector<std::string> all;
    for (zip_int64_t k = 0; k < zip_get_num_entries(zip_.get(), 0); ++k) {
        if (const char* name = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(k), 0)) all.emplace_back(name);
    }
    return all;
}

namespace {

/// Tries the exact name first: workbooks vary in the case of member names, but NumPy's names may differ only in case.
std::optional<zip_stat_t> stat_member(zip* archive, const std::string& name) {
    zip_stat_t file_info;
    const bool is_there = zip_stat(archive, name.c_str(), 0, &file_info) == 0 ||
                          zip_stat(archive, name.c_str(), ZIP_FL_NOCASE, &file_info) == 0;
    return is_there ? std::optional(file_info) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> ZipArchive::size_of(const std::string& name) const {
    const auto file_info = stat_member(zip_.get(), name);
    return file_info ? std::optional(file_info->size) : std::nullopt;
}

std::string ZipArchive::read(const std::string& name) const {
    const auto file_info = stat_member(zip_.get(), name);
    // Deflate compresses by a factor of 1032 at most.
    if (!file_info || file_info->size / 1032 > file_info->comp_size + 1) refuse_damage(abridged(name) + " is damaged");
    require_data_memory(static_cast<double>(file_info->size));
    std::string bytes(file_info->size + 1, '\0');  // libzip verifies the checksum only on a read past the end.
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), file_info->index, 0),
                                                                 zip_fclose);
    if (!file || zip_fread(file.get(), bytes.data(), file_info->size) != static_cast<zip_int64_t>(file_info->size) ||
        zip_fread(file.get(), &bytes.back(), 1) != 0)
        refuse_damage(abridged(name) + " is damaged");
    bytes.pop_back();
    return bytes;
}

void ZipArchive::refuse_damage(const std::string& cause) const {
    throw InputError("it cannot be read as " + kind_ + ": " + cause,
                     "Check that it is complete and has no password, or save it as CSV.");
}

}  // namespace orrery
