#include <fmt/format.h>
#include <matio.h>

#include <algorithm>
#include <fstream>

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Variable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// matio tells of damage through its log, and may then go on with zeros.
thread_local bool has_complained = false;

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

/// In version 5 each variable starts with its length. matio would read past the end of the file, and give zeros.
bool is_cut_off(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    const bool is_big_endian = file.seekg(126).get() == 'M';
    const std::uintmax_t size = std::filesystem::file_size(path);
    std::uintmax_t end = 128;
    for (std::uint32_t bytes = 0;
         end < size && file.seekg(static_cast<std::streamoff>(end + 4)).read(reinterpret_cast<char*>(&bytes), 4);)
        end += 8 + std::uintmax_t{is_big_endian ? __builtin_bswap32(bytes) : bytes};
    return end != size;
}

[[noreturn]] void refuse_damage() {
    throw InputError("it cannot be read as a MATLAB file", "Check that it is whole, and save it with -v7 or -v7.3.");
}

}  // namespace

Array read_mat(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    [[maybe_unused]] static const int logging = Mat_LogInitFunc(
        "orrery", [](int level, char*) { has_complained = has_complained || level <= MATIO_LOG_LEVEL_WARNING; });
    const std::unique_ptr<mat_t, int (*)(mat_t*)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
    if (!file || (Mat_GetVersion(file.get()) == MAT_FT_MAT5 && is_cut_off(path))) refuse_damage();
    while (const Variable variable{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
        if (variable->name != nullptr && is_numeric(*variable)) report.parts.emplace_back(variable->name);
    }
    const auto& names = report.parts;
    const std::string name = source.dataset.empty() && names.size() == 1 ? names[0] : source.dataset;
    if (names.empty())
        throw InputError("it has no numeric array",
                         "Save the numbers as a variable of their own, not within a struct, a cell or a table.");
    if (std::ranges::count(names, name) == 0) {
        throw InputError(name.empty() ? "which variable is meant?"
                                      : fmt::format("there is no numeric variable `{}`", abridged(name)),
                         suggestion(name, names) + "Set `dataset` to one of: " + abridged(joined(names), 600) + ".");
    }

    has_complained = false;
    const Variable variable(Mat_VarReadInfo(file.get(), name.c_str()), Mat_VarFree);
    if (!variable) refuse_damage();
    const Shape shape(variable->dims, variable->dims + variable->rank);
    const std::size_t parts = variable->isComplex != 0 ? 2 : 1;
    auto count = static_cast<double>(parts);
    for (const std::size_t extent : shape) count *= static_cast<double>(extent);
    require_room_for(16 * count);
    // Deflate shrinks to no less than a thousandth.
    if (count > static_cast<double>(std::filesystem::file_size(path)) *
                    (Mat_GetVersion(file.get()) == MAT_FT_MAT73 ? HUGE_VAL : 1100))
        refuse_damage();
    if (count > 0 &&
        (Mat_VarReadDataAll(file.get(), variable.get()) != 0 || variable->data == nullptr || has_complained))
        refuse_damage();

    Array array(parts == 2 ? Element::complex128 : Element::float64, shape);
    auto* values = reinterpret_cast<double*>(array.bytes.data());
    const auto* split = static_cast<const mat_complex_split_t*>(variable->data);
    for (std::size_t k = 0; k < array.size() * parts; ++k) {
        const void* part = parts == 1 ? variable->data : (k % 2 == 0 ? split->Re : split->Im);
        values[k] = element_of(part, variable->class_type, fortran_index(k / parts, shape));
    }
    if (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1))
        array.shape = {array.size()};  // MATLAB has no plain vectors.
    return array;
}

}  // namespace orrery
