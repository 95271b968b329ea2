#include "app/data/formats/zip_archive.hpp"

#include <zip.h>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"

namespace orrery {

ZipArchive::ZipArchive(const std::filesystem::path& path, std::string kind)
    : zip_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard), kind_(std::move(kind)) {
    if (!zip_) refuse_damage("it is no zip archive");
}

std::vector<std::string> ZipArchive::names() const {
    std::vector<std::string> all;
    for (zip_int64_t k = 0; k < zip_get_num_entries(zip_.get(), 0); ++k) {
        if (const char* name = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(k), 0)) all.emplace_back(name);
    }
    return all;
}

namespace {

/// Programs differ in the case of a workbook's parts, and NumPy's names may differ in nothing else.
std::optional<zip_stat_t> facts_of(zip* archive, const std::string& name) {
    zip_stat_t facts;
    const bool is_there =
        zip_stat(archive, name.c_str(), 0, &facts) == 0 || zip_stat(archive, name.c_str(), ZIP_FL_NOCASE, &facts) == 0;
    return is_there ? std::optional(facts) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> ZipArchive::size_of(const std::string& name) const {
    const auto facts = facts_of(zip_.get(), name);
    return facts ? std::optional(facts->size) : std::nullopt;
}

std::string ZipArchive::read(const std::string& name) const {
    const auto facts = facts_of(zip_.get(), name);
    // Deflate shrinks to no less than a 1032nd.
    if (!facts || facts->size / 1032 > facts->comp_size + 1) refuse_damage(abridged(name) + " is damaged");
    require_room_for(static_cast<double>(facts->size));
    std::string bytes(facts->size + 1, '\0');  // Only an attempt to read on checks the sum.
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), facts->index, 0),
                                                                 zip_fclose);
    if (!file || zip_fread(file.get(), bytes.data(), facts->size) != static_cast<zip_int64_t>(facts->size) ||
        zip_fread(file.get(), &bytes.back(), 1) != 0)
        refuse_damage(abridged(name) + " is damaged");
    bytes.pop_back();
    return bytes;
}

void ZipArchive::refuse_damage(const std::string& cause) const {
    throw InputError("it cannot be read as " + kind_ + ": " + cause,
                     "Check that it is whole and has no password, or save it as CSV.");
}

}  // namespace orrery
