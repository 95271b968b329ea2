#pragma once

#include "app/data/formats/stored_table.hpp"

/// The readers of each format, for `read_data`. All throw InputError.
namespace orrery {

/// From UTF-8.
Array read_text_table(std::string_view text, const DataSource& source, DataReport& report);

/// A sheet, by the rules for text.
Array read_workbook(const std::filesystem::path& path, const DataSource& source, DataReport& report);

StoredTable read_npy(std::string_view bytes);
StoredTable read_npz(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_hdf5(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_mat(const std::filesystem::path& path, const DataSource& source, DataReport& report);
StoredTable read_sound(const std::filesystem::path& path, DataReport& report);

/// Throws InputError if anything in an HDF5 file lies in another.
void refuse_other_files(const std::filesystem::path& path);

/// The one of `report.parts` that `dataset` names, or else the only one. `noun` is as in "variable".
std::string choose_part(const DataSource& source, const DataReport& report, const char* noun);

/// The most bytes that a file's contents may take: half of the memory.
double room_for_data();

/// Throws InputError if they take more.
void require_room_for(double bytes);

/// Where an element of an array in C order lies in Fortran order.
std::size_t fortran_index(std::size_t index, const Shape& shape);

}  // namespace orrery
