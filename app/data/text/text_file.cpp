#include "app/data/text/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

using Take = std::function<void(std::string_view)>;

std::string encoding_of(const DataSource& source) {
    return source.encoding.empty() ? "UTF-8" : source.encoding;
}

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

GzipFile open_gzip(const std::filesystem::path& path) {
    GzipFile file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file) throw std::system_error(errno, std::generic_category());
    return file;
}

void unpack_in_blocks(const std::filesystem::path& path, const Take& take) {
    const GzipFile file = open_gzip(path);
    std::string block(1U << 18U, '\0');
    for (int bytes = 0; (bytes = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;)
        take({block.data(), static_cast<std::size_t>(bytes)});
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK)
        throw InputError(status == Z_BUF_ERROR ? "it is cut off" : "it is damaged, or its checksum is wrong",
                         "Copy it again.");
}

[[noreturn]] void refuse_size() {
    throw InputError(
        fmt::format("it decompresses to over {}, which is half of the memory", format_bytes(data_memory_limit())),
        "Save the part that you need in a file of its own.");
}

/// Guards against decompression bombs by counting bytes, which is much faster than decoding and storing them. Returns
/// early if the compression ratio is ordinary.
void refuse_decompression_bomb(const std::filesystem::path& path, double stored) {
    const GzipFile file = open_gzip(path);
    std::string block(1U << 18U, '\0');
    double unpacked = 0;
    for (int bytes = 0; (bytes = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
        unpacked += bytes;
        if (unpacked > data_memory_limit()) refuse_size();
        if (unpacked > 4e6 && unpacked / static_cast<double>(gzoffset(file.get())) * stored < data_memory_limit())
            return;
    }
}

}  // namespace

void refuse_encoding(std::string_view good, const DataSource& source) {
    throw InputError(
        fmt::format("line {} is not text in {}", std::ranges::count(good, '\n') + 1, encoding_of(source)),
        R"(Name its `encoding`: "utf-16" for Excel's Unicode text, "windows-1252" for older Windows programs.)");
}

TextFile::TextFile(const std::filesystem::path& path, const DataSource& source) {
    const std::string encoding = encoding_of(source);
    // iconv reads options after a slash, such as one that drops undecodable bytes, so slashes are rejected.
    iconv_t opened = encoding.find('/') == std::string::npos ? iconv_open("UTF-8", encoding.data()) : nullptr;
    if (opened == nullptr || reinterpret_cast<std::intptr_t>(opened) == -1)
        throw InputError(fmt::format("the `encoding` {} is not known", abridged(encoding)),
                         "Name one such as utf-16, windows-1252 or latin1.");
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

    // Deflate compresses by a factor of 1032 at most. Pages that stay untouched cost no memory.
    const bool is_packed = lower_case(path.extension().string()) == ".gz";
    const auto stored = static_cast<double>(std::filesystem::file_size(path));
    require_data_memory(stored);
    const double most =
        std::min((source.encoding.empty() ? 1 : 3) * (is_packed ? 1032 : 1) * stored, data_memory_limit());
    buffer_ = LazyMemory(static_cast<std::size_t>(most) + 4096);
    prefer_huge_pages(buffer_.bytes().data(), buffer_.bytes().size());
    char *const start = reinterpret_cast<char*>(buffer_.bytes().data()), *out = start;
    std::size_t out_left = buffer_.bytes().size();
    std::string undecoded;
    const Take decode = [&](std::string_view block) {
        char* in = undecoded.append(block).data();
        std::size_t in_left = undecoded.size();
        const bool is_stuck = iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno != EINVAL;
        if (is_stuck && errno != E2BIG) refuse_encoding({start, out}, source);
        if (is_stuck && most < data_memory_limit())
            throw InputError("it grew while it was being read", "Read a copy of it.");
        if (is_stuck) refuse_size();
        undecoded.erase(0, undecoded.size() - in_left);
    };
    if (is_packed && most == data_memory_limit()) refuse_decompression_bomb(path, stored);
    is_packed ? unpack_in_blocks(path, decode) : read_in_blocks(path, decode);
    text_ = {start, out};
    if (!undecoded.empty()) refuse_encoding(text_, source);
}

}  // namespace orrery
