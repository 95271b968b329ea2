#pragma once

#include "app/data/formats/stored_table.hpp"

/// The reader for each format, used by `read_data`. All throw InputError.
namespace orrery {

/// `text` is UTF-8.
Array read_text_table(std::string_view text, const DataSource& source, DataReport& report);

/// Reads one sheet by the rules for text tables.
Array read_workbook(const std::filesystem::path& path, const DataSource& source, DataReport& report);

StoredTable read_npy(std::string_view bytes);
StoredTable read_npz(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_hdf5(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_mat(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_sound(const std::filesystem::path& path, DataReport& report);

/// Throws InputError if an HDF5 file refers to data in another file.
void refuse_external_references(const std::filesystem::path& path);

/// The entry of `report.parts` that `dataset` names, or else the only one. `noun` is for messages, as in "variable".
std::string choose_part(const DataSource& source, const DataReport& report, const char* noun);

/// The memory limit for a file's contents, in bytes: half of the available memory.
double data_memory_limit();

/// Throws InputError if `bytes` exceeds that limit.
void require_data_memory(double bytes);

/// Converts an element's index in C order to its index in Fortran order.
std::size_t fortran_index(std::size_t index, const Shape& shape);

}  // namespace orrery
