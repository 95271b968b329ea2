#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// matio reports corruption through its log, and may then continue with zeros.
thread_local bool has_logged_warning = false;

bool is_numeric(const matvar_t& variable) {
    return variable.class_type >= MAT_C_DOUBLE && variable.class_type <= MAT_C_UINT64;
}

double element_of(const void* values, matio_classes kind, std::size_t index) {
    const auto as = [&]<class T>(T) { return static_cast<double>(static_cast<const T*>(values)[index]); };
    switch (kind) {
    case MAT_C_SINGLE: return as(0.0F);
    case MAT_C_INT8: return as(std::int8_t{});
    case MAT_C_UINT8: return as(std::uint8_t{});
    case MAT_C_INT16: return as(std::int16_t{});
    case MAT_C_UINT16: return as(std::uint16_t{});
    case MAT_C_INT32: return as(std::int32_t{});
    case MAT_C_UINT32: return as(std::uint32_t{});
    case MAT_C_INT64: return as(std::int64_t{});
    case MAT_C_UINT64: return as(std::uint64_t{});
    default: return as(0.0);
    }
}

/// Whether the next `bytes` of the file are one zlib stream with a valid checksum.
bool is_valid_zlib_stream(std::istream& file, std::uint32_t bytes) {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
    std::vector<Bytef> packed(1U << 16U), unpacked(1U << 18U);
    int status = Z_OK;
    while (status == Z_OK) {
        if (stream.avail_in == 0) {
            stream.next_in = packed.data();
            stream.avail_in = std::min<uInt>(bytes, static_cast<uInt>(packed.size()));
            bytes -= stream.avail_in;
            if (!file.read(reinterpret_cast<char*>(packed.data()), stream.avail_in)) return false;
        }
        stream.next_out = unpacked.data();
        stream.avail_out = static_cast<uInt>(unpacked.size());
        status = inflate(&stream, Z_NO_FLUSH);
    }
    return status == Z_STREAM_END;
}

/// Checks the structure of a version 5 file, where each variable starts with its type and length. matio itself returns
/// zeros past the end of the file and ignores wrong checksums. Only the checksum of `variable` is verified.
bool is_whole(const std::filesystem::path& path, std::optional<std::size_t> variable) {
    std::ifstream file(path, std::ios::binary);
    const bool is_big_endian = file.seekg(126).get() == 'M';
    const std::uintmax_t size = std::filesystem::file_size(path);
    std::uintmax_t end = 128;
    std::array<std::uint32_t, 2> tag{};
    for (std::size_t number = 0;
         end < size && file.seekg(static_cast<std::streamoff>(end)).read(reinterpret_cast<char*>(tag.data()), 8);
         ++number) {
        for (std::uint32_t& word : tag) word = is_big_endian ? __builtin_bswap32(word) : word;
        if (number == variable && tag[0] == MAT_T_COMPRESSED && !is_valid_zlib_stream(file, tag[1])) return false;
        end += 8 + std::uintmax_t{tag[1]};
    }
    return end == size;
}

[[noreturn]] void refuse_damage() {
    throw InputError("it cannot be read as a MATLAB file: it is damaged or cut off",
                     "Check that it is complete, and save it with -v7 or -v7.3.");
}

}  // namespace

StoredTable read_mat(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    [[maybe_unused]] static const int logging = Mat_LogInitFunc("orrery", [](int level, auto* /*message*/) {
        has_logged_warning = has_logged_warning || level <= MATIO_LOG_LEVEL_WARNING;
    });
    const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
    if (!file) refuse_damage();
    const bool is_version_5 = Mat_GetVersion(file.get()) == MAT_FT_MAT5;
    if (is_version_5 && !is_whole(path, std::nullopt)) refuse_damage();
    if (Mat_GetVersion(file.get()) == MAT_FT_MAT73) refuse_external_references(path);
    has_logged_warning = false;
    std::vector<std::string> all, sparse;
    while (const Variable variable{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
        // The unnamed block holds the internals of objects such as tables and dates.
        const std::string& own = all.emplace_back(variable->name != nullptr ? variable->name : "");
        if (!own.empty() && is_numeric(*variable)) report.parts.push_back(own);
        if (variable->class_type == MAT_C_SPARSE) sparse.push_back(own);
    }
    if (source.dataset.empty() ? report.parts.empty() && !sparse.empty()
                               : std::ranges::count(sparse, source.dataset) > 0)
        throw InputError("the variable is sparse", "Save full(A) instead.");
    if (report.parts.empty() && has_logged_warning) refuse_damage();
    if (report.parts.empty())
        throw InputError("it has no numeric array",
                         "Save the numbers as a variable of their own, not within a struct, a cell or a table.");
    const std::string name = choose_part(source, report, "numeric variable");

    has_logged_warning = false;
    const Variable variable(Mat_VarReadInfo(file.get(), name.c_str()), Mat_VarFree);
    if (!variable) refuse_damage();
    const Shape shape(variable->dims, variable->dims + variable->rank);
    const std::size_t parts = variable->isComplex != 0 ? 2 : 1;
    auto count = static_cast<double>(parts);
    for (const std::size_t extent : shape) count *= static_cast<double>(extent);
    require_data_memory(16 * count);
    // Deflate compresses by a factor of about 1000 at most.
    if (count > static_cast<double>(std::filesystem::file_size(path)) *
                    (Mat_GetVersion(file.get()) == MAT_FT_MAT73 ? HUGE_VAL : 1100))
        refuse_damage();
    if (is_version_5 && !is_whole(path, std::ranges::find(all, name) - all.begin())) refuse_damage();
    if (count > 0 &&
        (Mat_VarReadDataAll(file.get(), variable.get()) != 0 || variable->data == nullptr || has_logged_warning))
        refuse_damage();

    Array array(parts == 2 ? ElementType::complex128 : ElementType::float64, shape);
    auto* values = reinterpret_cast<double*>(array.bytes.data());
    const auto* split = static_cast<const mat_complex_split_t*>(variable->data);
    for (std::size_t k = 0; k < array.size() * parts; ++k) {
        const void* part = parts == 1 ? variable->data : (k % 2 == 0 ? split->Re : split->Im);
        values[k] = element_of(part, variable->class_type, fortran_index(k / parts, shape));
    }
    if (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1))
        array.shape = {array.size()};  // MATLAB has no one-dimensional arrays.
    return {std::move(array)};
}

}  // namespace orrery
