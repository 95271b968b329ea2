#include "app/data/data_source.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>

#include "app/data/table_layout.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

/// The text lies in `room`, whose huge pages are much quicker to fill than a string's.
std::string_view decoded(const std::filesystem::path& path, const std::string& named_encoding, AlignedMemory& room) {
    const std::string encoding = named_encoding.empty() ? "UTF-8" : named_encoding;
    // After a slash come options, such as one to drop what does not decode.
    iconv_t opened = encoding.find('/') == std::string::npos ? iconv_open("UTF-8", encoding.data()) : nullptr;
    if (opened == nullptr || reinterpret_cast<std::intptr_t>(opened) == -1)
        throw InputError(fmt::format("the `encoding` {} is not known", abridged(encoding)),
                         "Name one such as utf-16, windows-1252 or latin1.");
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

    room = AlignedMemory((named_encoding.empty() ? 1 : 3) * std::filesystem::file_size(path) + 4096);
    char *const start = reinterpret_cast<char*>(room.data()), *out = start;
    std::size_t out_left = room.size();
    std::string undecoded;
    bool is_stuck = false;
    read_in_blocks(path, [&](std::string_view block) {
        if (is_stuck) return;
        char* in = undecoded.append(block).data();
        std::size_t in_left = undecoded.size();
        is_stuck = iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno != EINVAL;
        undecoded.erase(0, undecoded.size() - in_left);
    });
    if (out_left < 8) throw InputError("it grew while it was read", "Read a copy of it.");
    const std::string_view text(start, out), good = text.substr(0, text.find('\0'));
    if (!undecoded.empty() || good.size() < text.size()) {
        throw InputError(
            fmt::format("line {} is not text in {}", std::ranges::count(good, '\n') + 1, encoding),
            R"(Name its `encoding`: "utf-16" for Excel's Unicode text, "windows-1252" for older Windows programs.)");
    }
    return text;
}

void show_first_rows(const Array& array, DataReport& report) {
    if (array.shape.empty() || array.shape.size() > 2) return;
    const std::size_t width = array.shape.size() == 2 && array.shape[0] > 1 ? array.shape[1] : 1;
    for (std::size_t row = 0; row < std::min(array.size() / width, DataReport::rows_shown); ++row) {
        auto& cells = report.first_rows.emplace_back();
        for (std::size_t k = 0; k < std::min(width, DataReport::rows_shown); ++k)
            cells.push_back(fmt::format("{:.10g}", array[row * width + k].real()));
    }
    report.last_numeric_column = width - 1;
}

Array chosen_columns(Array array, const DataSource& source, DataReport& report) {
    if (array.size() == 0) throw InputError("the array is empty", "Choose one that holds numbers.");
    show_first_rows(array, report);
    const bool is_vector = std::ranges::count(array.shape, 1) + 1 >= std::ssize(array.shape);
    if (source.columns.empty() && (is_vector || !source.one_column)) return array;
    if (array.shape.empty() || array.shape.size() > 2)
        throw InputError(fmt::format("the array has the shape {}, and so no columns", format_shape(array.shape)),
                         "Save the part that is wanted on its own.");
    const std::size_t rows = array.shape[0], width = array.size() / rows, bytes = bytes_of(array.element);
    const auto wanted = wanted_columns(source, {}, width);
    if (rows == 1 && wanted == std::vector<std::size_t>{0} && source.one_column) return array;
    Array part(array.element, wanted.size() == 1 ? Shape{rows} : Shape{rows, wanted.size()});
    for (std::size_t k = 0; k < part.size(); ++k)
        std::copy_n(&array.bytes[(k / wanted.size() * width + wanted[k % wanted.size()]) * bytes], bytes,
                    &part.bytes[k * bytes]);
    return part;
}

void convert_units(Array& array, const std::vector<double>& factors) {
    if (factors.empty()) return;
    if (factors.size() > 1 && (array.shape.empty() || factors.size() != array.shape.back()))
        throw InputError(
            fmt::format("`units` lists {}, but the data have the shape {}", factors.size(), format_shape(array.shape)),
            "Give one for each column that is read.");
    const std::span values(reinterpret_cast<double*>(array.bytes.data()), array.bytes.size() / sizeof(double));
    for (std::size_t k = 0; k < values.size(); ++k)
        values[k] *= factors[k / (is_complex(array.element) ? 2 : 1) % factors.size()];
}

Array read_by_extension(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    const std::string extension = lower_case(path.extension().string());
    const bool hdf5 = extension == ".h5" || extension == ".hdf5" || extension == ".hdf", mat = extension == ".mat",
               npy = extension == ".npy", workbook = extension == ".xlsx" || extension == ".xlsm";
    if (extension == ".xls" || extension == ".npz" || extension == ".ods")
        throw InputError("this format is not read", "Save the data as CSV, .xlsx, .npy or HDF5.");
    const auto refuse_if = [](bool condition, const char* keys, const char* formats) {
        if (condition) throw InputError(fmt::format("{} is for {}", keys, formats), "Remove it.");
    };
    refuse_if(!hdf5 && !mat && !source.dataset.empty(), "`dataset`", "HDF5 and MATLAB files");
    refuse_if(!workbook && !source.sheet.is_absent(), "`sheet`", "workbooks");
    refuse_if((hdf5 || mat || npy || workbook) && (source.separator || !source.encoding.empty()),
              "`separator` or `encoding`", "text");
    refuse_if((hdf5 || mat || npy) && (source.decimal || source.skip_rows || source.header || source.day_first),
              "`decimal`, `skip_rows`, `header` or `day_first`", "text and workbooks");
    if (hdf5 || mat) return chosen_columns((hdf5 ? read_hdf5 : read_mat)(path, source, report), source, report);
    if (!workbook) require_room_for(static_cast<double>(std::filesystem::file_size(path)));
    if (npy) return chosen_columns(read_npy(read_file(path)), source, report);
    if (!workbook) {
        AlignedMemory room;
        return read_text_table(decoded(path, source.encoding, room), source, report);
    }
    DataSource of_cells = source;
    of_cells.separator = '\t';
    return read_text_table(read_sheet(path, source, report), of_cells, report);
}

/// With errors that name the file.
template <class Read>
auto reading(const std::filesystem::path& path, const DataSource& source, Read read) {
    try {
        if (std::error_code absent; !std::filesystem::is_regular_file(path, absent))
            throw InputError("there is no such file",
                             "Paths count from the project's folder; this one is " + path.string() + ".");
        return read();
    } catch (const InputError& error) {
        throw InputError(source.file + ": " + error.cause(), error.mend());
    } catch (const std::system_error& error) {
        throw InputError(source.file + " cannot be read: " + error.code().message(), "Check its permissions.");
    }
}

}  // namespace

void require_room_for(double bytes) {
    if (bytes > static_cast<double>(memory_limit_bytes()) / 2)
        throw InputError(fmt::format("reading it needs {} of memory", format_bytes(bytes)),
                         "Save the part that is needed on its own.");
}

std::size_t fortran_index(std::size_t index, const Shape& shape) {
    std::size_t stored = 0;
    for (std::size_t d = shape.size(); d-- > 0; index /= shape[d]) stored = stored * shape[d] + index % shape[d];
    return stored;
}

Array read_data(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    return reading(path, source, [&] {
        Array array = read_by_extension(path, source, report);
        convert_units(array, source.factors);
        return array;
    });
}

Array read_held(const Array& array, const DataSource& source) {
    DataReport report;
    Array part = chosen_columns(array, source, report);
    convert_units(part, source.factors);
    return part;
}

std::string read_text(const std::filesystem::path& path, const DataSource& source) {
    return reading(path, source, [&] {
        if (std::filesystem::file_size(path) > 1'000'000)
            throw InputError("it is larger than 1 MB", "Is it the right file?");
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        AlignedMemory room;
        const std::string_view text = decoded(path, source.encoding, room);
        return std::string(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    });
}

}  // namespace orrery
