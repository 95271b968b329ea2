#include "app/data/formats/hdf5_records.hpp"

#include "app/data/formats/formats.hpp"

namespace orrery {
namespace {

using hdf5::check, hdf5::Handle;

/// Reads one field of every record as `type`, or the whole elements if `name` is empty.
void read_field(hid_t dataset, const std::string& name, hid_t type, void* values) {
    const Handle record(name.empty() ? H5Tcopy(type) : H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
    if (!name.empty()) check(H5Tinsert(record, name.c_str(), 0, type));
    check(H5Dread(dataset, record, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

std::vector<std::string> read_strings(hid_t dataset, const std::string& name, hid_t type, std::size_t rows) {
    const std::size_t bytes = H5Tget_size(type);
    require_data_memory(static_cast<double>(rows) * static_cast<double>(2 * bytes + 32));
    std::vector<std::string> texts;
    if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> pointers(rows);
        read_field(dataset, name, type, static_cast<void*>(pointers.data()));
        for (char* pointer : pointers) {
            texts.emplace_back(pointer == nullptr ? "" : pointer);
            H5free_memory(pointer);
        }
        return texts;
    }
    std::string all(rows * bytes, '\0');
    read_field(dataset, name, type, all.data());
    for (std::size_t row = 0; row < rows; ++row) texts.emplace_back(all.substr(row * bytes, bytes).c_str());
    return texts;
}

}  // namespace

std::optional<Handle> numeric_type_for(hid_t stored) {
    const H5T_class_t kind = H5Tget_class(stored);  // h5py stores booleans as an enumeration.
    if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) return hdf5::type_of(ElementType::float64);
    for (const auto& [re, im] : {std::pair{"r", "i"}, {"re", "im"}, {"real", "imag"}}) {
        if (kind != H5T_COMPOUND || H5Tget_nmembers(stored) != 2 || H5Tget_member_index(stored, re) < 0 ||
            H5Tget_member_index(stored, im) < 0)
            continue;
        Handle type(H5Tcreate(H5T_COMPOUND, 16));
        check(H5Tinsert(type, re, 0, H5T_NATIVE_DOUBLE));
        check(H5Tinsert(type, im, 8, H5T_NATIVE_DOUBLE));
        return type;
    }
    return std::nullopt;
}

StoredTable read_hdf5_records(hid_t dataset) {
    const Handle stored(H5Dget_type(dataset));
    const Shape shape = hdf5::shape_of(dataset);
    const H5T_class_t kind = H5Tget_class(stored);
    if (shape.size() != 1 || shape[0] == 0 || (kind != H5T_COMPOUND && kind != H5T_STRING))
        throw InputError("the dataset does not hold numbers",
                         "Choose a dataset of integers, floats or complex numbers, or a table of records.");
    const std::size_t rows = shape[0],
                      width = kind == H5T_COMPOUND ? static_cast<std::size_t>(check(H5Tget_nmembers(stored))) : 1;
    require_data_memory(8.0 * static_cast<double>(rows) * static_cast<double>(width + 1));
    StoredTable table{Array(ElementType::float64, {rows, width})};
    if (kind == H5T_STRING) table.texts[0] = read_strings(dataset, "", stored, rows);
    for (unsigned k = 0; k < width && kind == H5T_COMPOUND; ++k) {
        const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(stored, k), H5free_memory);
        const Handle type(H5Tget_member_type(stored, k));
        const H5T_class_t own = H5Tget_class(type);
        table.names.emplace_back(name ? name.get() : "");
        if (own == H5T_STRING) {
            table.texts[k] = read_strings(dataset, table.names.back(), type, rows);
        } else if (own != H5T_INTEGER && own != H5T_FLOAT && own != H5T_ENUM) {
            table.texts[k].assign(rows, "(an array or a record)");
        } else {
            std::vector<double> column(rows);
            read_field(dataset, table.names.back(), H5T_NATIVE_DOUBLE, column.data());
            for (std::size_t row = 0; row < rows; ++row)
                reinterpret_cast<double*>(table.numbers.bytes.data())[row * width + k] = column[row];
        }
    }
    return table;
}

}  // namespace orrery
