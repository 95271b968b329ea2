#pragma once

#include <filesystem>
#include <optional>

#include "models/setting.hpp"

/// Users' data files. Every reader gives float64 or complex128, and throws InputError.
namespace orrery {

struct DataSource {
    std::string file;
    std::string dataset;
    std::vector<Value> columns;  ///< Names, or positions from 1. None: all.
    std::string last_frame_of;
    bool one_column = false;

    Value sheet;  ///< A name, or a position from 1.
    std::string encoding;
    std::optional<char> separator, decimal;  ///< A space stands for runs of spaces and tabs.
    std::optional<std::size_t> skip_rows;
    std::optional<bool> header, day_first;
    std::vector<double> factors;  ///< To SI, for each column.
};

/// The keys of a `{ file = … }` table.
const Key& data_table_key();

/// From a path or such a table.
DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context);

/// How a file was understood. It is filled as far as the reading came, also if that then failed.
struct DataReport {
    static constexpr std::size_t rows_shown = 50;

    std::vector<std::string> notes;  ///< What was skipped, or taken for a gap.
    std::vector<std::string> parts;  ///< Its sheets or datasets.
    std::vector<std::string> names;  ///< Of all columns; none without a header.
    std::vector<std::vector<std::string>> first_rows;
    std::optional<std::size_t> last_numeric_column;
};

/// By the file's extension; one that names no binary format is a text table.
Array read_data(const std::filesystem::path& path, const DataSource& source, DataReport& report);

inline Array read_data(const std::filesystem::path& path, const DataSource& source) {
    DataReport report;
    return read_data(path, source, report);
}

/// The same of an array that is in memory.
Array read_held(const Array& array, const DataSource& source);

/// A text file of at most 1 MB, as UTF-8 without a byte-order mark.
std::string read_text(const std::filesystem::path& path, const DataSource& source);

/// From UTF-8: (rows, columns), or a vector if either is 1.
Array read_text_table(std::string_view text, const DataSource& source, DataReport& report);

Array read_npy(std::string_view bytes);
Array read_hdf5(const std::filesystem::path& path, const DataSource& source, DataReport& report);
Array read_mat(const std::filesystem::path& path, const DataSource& source, DataReport& report);

/// A sheet as text, with a line for each row and tabs between its cells. Dates are in ISO 8601.
std::string read_sheet(const std::filesystem::path& path, const DataSource& source, DataReport& report);

/// Throws InputError unless half of the memory can hold so many bytes.
void require_room_for(double bytes);

/// Where an element of an array in C order lies in Fortran order.
std::size_t fortran_index(std::size_t index, const Shape& shape);

}  // namespace orrery
