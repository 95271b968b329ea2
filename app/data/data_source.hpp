#pragma once

#include <filesystem>
#include <optional>

#include "models/settings/setting.hpp"

/// Reading users' data files. Every reader returns float64 or complex128, and throws InputError.
namespace orrery {

/// How to read dates such as 03/04/05.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// A parsed `{ file = … }` table, and the columns that its key expects.
struct DataSource {
    std::string file;
    std::string dataset;
    std::vector<Value> columns;  ///< Names, or positions from 1. If empty, `wanted` and the header decide.
    std::string last_frame_of;
    WantedColumns wanted;

    Value sheet;  ///< A name, or a position from 1.
    std::string encoding;
    std::optional<char> separator, decimal;  ///< A space stands for runs of spaces and tabs.
    std::optional<std::string> comment;      ///< The characters that start a comment.
    std::optional<std::size_t> skip_rows, skip_footer;
    std::optional<bool> header, day_first, year_first;
    std::vector<std::string> units;  ///< One for each column read, or one for all.
    bool unfinished = false;         ///< Allows reading an incomplete result.
};

/// The keys of a `{ file = … }` table.
const Key& data_table_key();

/// Parses a path or a `{ file = … }` table.
DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context);

/// How a file was interpreted. If reading fails, it holds what was found up to that point.
struct DataReport {
    static constexpr std::size_t rows_shown = 50;

    struct Column {
        std::string heading;     ///< As written in the file.
        std::string contents;    ///< "numbers", "time stamps", "text" or "empty".
        std::string taken_as;    ///< The column's role, as in "range, km to m". Empty if it is not read.
        bool is_picked = false;  ///< The column is part of the key's array.
        std::size_t role = 0;    ///< If so, which of the wanted columns it is.
    };

    std::vector<std::string> notes;  ///< What was skipped, converted, or treated as a gap.
    std::vector<std::string> parts;  ///< The file's sheets or datasets.
    std::vector<Column> columns;
    std::vector<std::vector<std::string>> first_rows;
    DataInfo info;
};

/// The extension selects the format, and an unknown one means text. HDF5 is recognised by its signature.
Array read_data(const std::filesystem::path& path, const DataSource& source, DataReport& report);

inline Array read_data(const std::filesystem::path& path, const DataSource& source) {
    DataReport report;
    return read_data(path, source, report);
}

/// Like `read_data`, for an array in memory. `columns` is empty, or as `describe_columns` takes it.
Array read_in_memory(Array array, const std::string& columns, const DataSource& source, DataReport& report);

/// Reads a text file of at most 1 MB. Returns UTF-8 without a byte-order mark.
std::string read_text(const std::filesystem::path& path, const DataSource& source);

/// Whether the extension is that of a data file rather than of a project or a result.
bool has_data_extension(const std::filesystem::path& path);

}  // namespace orrery
