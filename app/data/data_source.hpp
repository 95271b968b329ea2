#pragma once

#include <filesystem>
#include <optional>

#include "models/settings/setting.hpp"

/// Users' data files. Every reader gives float64 or complex128, and throws InputError.
namespace orrery {

/// How to read dates such as 03/04/05.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// A `{ file = … }` table, and what its key wants.
struct DataSource {
    std::string file;
    std::string dataset;
    std::vector<Value> columns;  ///< Names, or positions from 1. None: as `wanted` and the header decide.
    std::string last_frame_of;
    WantedColumns wanted;

    Value sheet;  ///< A name, or a position from 1.
    std::string encoding;
    std::optional<char> separator, decimal;  ///< A space stands for runs of spaces and tabs.
    std::optional<std::string> comment;      ///< The signs that begin one.
    std::optional<std::size_t> skip_rows, skip_footer;
    std::optional<bool> header, day_first, year_first;
    std::vector<std::string> units;  ///< For each column that is read, or one for all.
    bool unfinished = false;         ///< A result may be one that is not complete.
};

/// The keys of a `{ file = … }` table.
const Key& data_table_key();

/// From a path or such a table.
DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context);

/// How a file was understood. It is filled as far as the reading came, also if that then failed.
struct DataReport {
    static constexpr std::size_t rows_shown = 50;

    struct Column {
        std::string heading;     ///< As it is written.
        std::string contents;    ///< "numbers", "time stamps", "text" or "empty".
        std::string taken_as;    ///< As in "range, km to m". Empty if it is not read.
        bool is_picked = false;  ///< It is among the key's own values.
    };

    std::vector<std::string> notes;  ///< What was skipped, converted, or taken for a gap.
    std::vector<std::string> parts;  ///< Its sheets or datasets.
    std::vector<Column> columns;
    std::vector<std::vector<std::string>> first_rows;
    DataInfo info;
};

/// The extension decides the format, and one that names none is text. HDF5 is known under any name.
Array read_data(const std::filesystem::path& path, const DataSource& source, DataReport& report);

inline Array read_data(const std::filesystem::path& path, const DataSource& source) {
    DataReport report;
    return read_data(path, source, report);
}

/// The same of an array that is in memory.
Array read_held(Array array, const DataSource& source, DataReport& report);

/// A text file of at most 1 MB, as UTF-8 without a byte-order mark.
std::string read_text(const std::filesystem::path& path, const DataSource& source);

/// Whether a file of that name is data rather than a project or a result.
bool has_data_extension(const std::filesystem::path& path);

}  // namespace orrery
