#pragma once

#include <filesystem>

#include "models/setting.hpp"

/// Users' data files. Every reader gives float64 or complex128, and throws InputError.
namespace orrery {

struct DataSource {
    std::string file;
    std::string dataset;
    std::vector<Value> columns;  ///< Names, or positions from 1. None: all.
    std::string last_frame_of;
};

/// From a path or a `{ file = … }` table.
DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context);

/// By the file's extension; one that names no binary format is a text table.
Array read_data(const std::filesystem::path& path, const DataSource& source);

/// (rows, columns), or a vector if either is 1.
Array read_text_table(std::string_view text, const DataSource& source);

Array read_npy(std::string_view bytes);
Array read_hdf5(const std::filesystem::path& path, const DataSource& source);

}  // namespace orrery
