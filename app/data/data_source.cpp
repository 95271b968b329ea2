#include "app/data/data_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "app/data/formats/formats.hpp"
#include "app/data/formats/table_columns.hpp"
#include "app/data/text/text_file.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { text, workbook, npy, npz, hdf5, mat, sound };

const std::map<std::string, Format>& formats_by_extension() {
    using enum Format;
    static const std::map<std::string, Format> formats{
        {".csv", text},  {".tsv", text},   {".txt", text}, {".dat", text}, {".log", text},      {".lvm", text},
        {".gz", text},   {".npy", npy},    {".npz", npz},  {".mat", mat},  {".xlsx", workbook}, {".xlsm", workbook},
        {".wav", sound}, {".flac", sound}, {".nc", hdf5},  {".h5", hdf5},  {".hdf5", hdf5},     {".hdf", hdf5}};
    return formats;
}

void refuse_unsupported_format(const std::string& extension, std::string_view start) {
    static const std::map<std::string, const char*> names{{".parquet", "Parquet"},
                                                          {".pq", "Parquet"},
                                                          {".feather", "Feather"},
                                                          {".arrow", "Feather"},
                                                          {".json", "JSON"},
                                                          {".jsonl", "JSON"},
                                                          {".xls", "old Excel (.xls)"},
                                                          {".ods", "OpenDocument (.ods)"},
                                                          {".pkl", "pickle"},
                                                          {".pickle", "pickle"},
                                                          {".tdms", "TDMS"},
                                                          {".zip", "zip"},
                                                          {".bz2", "bzip2"},
                                                          {".xz", "xz"},
                                                          {".zst", "Zstandard"}};
    if (start.starts_with("CDF") && start.size() > 3 && start[3] >= 1 && start[3] <= 5)
        throw InputError("netCDF-3 files are not supported", "Convert it with `nccopy -k nc4 OLD NEW`.");
    if (const auto found = names.find(extension); found != names.end())
        throw InputError(fmt::format("{} files are not supported", found->second),
                         "Save the data as CSV, .xlsx, .npy or HDF5.");
}

Format format_of(const fs::path& path) {
    std::string start(16, '\0');
    start.resize(
        static_cast<std::size_t>(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount()));
    if (start.starts_with("\x89HDF\r\n\x1A\n")) return Format::hdf5;
    const std::string extension = lower_case(path.extension().string());
    refuse_unsupported_format(extension == ".gz" ? lower_case(path.stem().extension().string()) : extension, start);
    const auto found = formats_by_extension().find(extension);
    // A .mat file without the MATLAB header is text, as written by `save -ascii` or by Octave.
    const bool is_text =
        found == formats_by_extension().end() || (found->second == Format::mat && !start.starts_with("MATLAB"));
    return is_text ? Format::text : found->second;
}

void refuse_keys_of_other_formats(Format format, const DataSource& source) {
    const auto refuse_if = [](bool condition, const char* keys, const char* formats) {
        if (condition) throw InputError(fmt::format("{} applies only to {}", keys, formats), "Remove it.");
    };
    const bool has_parts = format == Format::hdf5 || format == Format::mat || format == Format::npz;
    refuse_if(!has_parts && !source.dataset.empty(), "`dataset`", "HDF5, MATLAB and .npz files");
    refuse_if(format != Format::workbook && !source.sheet.is_absent(), "`sheet`", "workbooks");
    refuse_if(format != Format::text && (source.separator || !source.encoding.empty()), "`separator` or `encoding`",
              "text");
    refuse_if(format != Format::text && format != Format::workbook &&
                  (source.decimal || source.skip_rows || source.skip_footer || source.header || source.comment),
              "`decimal`, `skip_rows`, `skip_footer`, `header` or `comment`", "text and workbooks");
}

Array read_by_format(const fs::path& path, const DataSource& source, DataReport& report) {
    const Format format = format_of(path);
    refuse_keys_of_other_formats(format, source);
    switch (format) {
    case Format::text: return read_text_table(TextFile(path, source).text(), source, report);
    case Format::workbook: return read_workbook(path, source, report);
    case Format::npz: return read_wanted(read_npz(path, source, report), source, report);
    case Format::hdf5: return read_wanted(read_hdf5(path, source, report), source, report);
    case Format::mat: return read_wanted(read_mat(path, source, report), source, report);
    case Format::sound: return read_wanted(read_sound(path, report), source, report);
    default:
        require_data_memory(static_cast<double>(fs::file_size(path)));
        return read_wanted(read_npy(read_file(path)), source, report);
    }
}

/// Calls `read`, and adds the file's name to its errors.
template <class Read>
auto reading(const fs::path& path, const DataSource& source, Read read) {
    try {
        if (std::error_code absent; !fs::is_regular_file(path, absent))
            throw InputError("there is no such file",
                             "Paths are relative to the project's folder; this one resolves to " + path.string() + ".");
        return read();
    } catch (const InputError& error) {
        throw InputError(source.file + ": " + error.cause(), error.hint());
    } catch (const std::system_error& error) {
        throw InputError(source.file + " cannot be read: " + error.code().message(), "Check its permissions.");
    }
}

}  // namespace

double data_memory_limit() {
    return static_cast<double>(memory_limit_bytes()) / 2;
}

void require_data_memory(double bytes) {
    if (bytes > data_memory_limit())
        throw InputError(fmt::format("reading it needs {} of memory", format_bytes(bytes)),
                         "Save the part that you need in a file of its own.");
}

std::size_t fortran_index(std::size_t index, const Shape& shape) {
    std::size_t stored = 0;
    for (std::size_t d = shape.size(); d-- > 0; index /= shape[d]) stored = stored * shape[d] + index % shape[d];
    return stored;
}

std::string choose_part(const DataSource& source, const DataReport& report, const char* noun) {
    const std::vector<std::string>& names = report.parts;
    if (source.dataset.empty() && names.size() == 1) return names[0];
    if (std::ranges::count(names, source.dataset) > 0) return source.dataset;
    throw InputError(
        source.dataset.empty() ? fmt::format("which {} is meant?", noun)
                               : fmt::format("there is no {} `{}`", noun, abridged(source.dataset)),
        suggestion(source.dataset, names) + "Set `dataset` to one of: " + abridged(joined(names), 600) + ".");
}

bool has_data_extension(const fs::path& path) {
    const std::string extension = lower_case(path.extension().string());
    return formats_by_extension().contains(extension) && !extension.starts_with(".h");
}

Array read_data(const fs::path& path, const DataSource& source, DataReport& report) {
    return reading(path, source, [&] { return read_by_format(path, source, report); });
}

Array read_in_memory(Array array, const std::string& columns, const DataSource& source, DataReport& report) {
    StoredTable table{widened(std::move(array))};
    if (!columns.empty()) describe_columns(table, columns);
    return read_wanted(std::move(table), source, report);
}

std::string read_text(const fs::path& path, const DataSource& source) {
    return reading(path, source, [&] {
        const auto refuse_if_large = [](std::uintmax_t bytes) {
            if (bytes > 1'000'000) throw InputError("it is larger than 1 MB", "Check that it is the right file.");
        };
        refuse_if_large(fs::file_size(path));
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        const TextFile file(path, source);
        const std::string_view text = file.text();
        refuse_if_large(text.size() / 3);
        if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
            refuse_encoding(text.substr(0, zero), source);
        return std::string(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    });
}

}  // namespace orrery
