#include "app/data/hdf5.hpp"

#include <algorithm>
#include <array>

#include "app/data/hdf5_driver.hpp"
#include "compute/base/text.hpp"

namespace orrery::hdf5 {
namespace {

/// Creation properties that keep a group's links in its object header and reserve about `bytes` for it. Adding a link
/// or an attribute then rewrites one block, instead of several blocks of a B-tree and a heap.
Handle with_reserved_header(hid_t kind, std::size_t bytes) {
    constexpr unsigned max_links = 65535, name_bytes = 100, link_bytes = 128;
    Handle properties(H5Pcreate(kind));
    check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED));
    check(H5Pset_link_phase_change(properties, max_links, 0));
    check(H5Pset_est_link_info(properties, static_cast<unsigned>(std::min<std::size_t>(bytes / link_bytes + 1, 400)),
                               name_bytes));
    return properties;
}

Handle text_type() {
    Handle type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape, const void* values) {
    if (check(H5Aexists(object, name.c_str())) > 0) check(H5Adelete(object, name.c_str()));
    const Handle attribute(H5Acreate2(object, name.c_str(), type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
    if (count_of(shape) > 0) check(H5Awrite(attribute, type, values));
}

template <class Read>
std::vector<std::string> read_texts(const Handle& space, Read read) {
    std::vector<char*> pointers(static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space))));
    if (!pointers.empty()) check(read(text_type(), static_cast<void*>(pointers.data())));
    std::vector<std::string> texts;
    for (char* pointer : pointers) {
        texts.emplace_back(pointer == nullptr ? "" : pointer);
        H5free_memory(pointer);
    }
    return texts;
}

/// An access property list that does not follow external links.
struct NoExternalLinks {
    NoExternalLinks() {
        const auto stop = [](const char*, const char*, const char* file, const char*, unsigned*, hid_t,
                             void* name) -> herr_t {
            *static_cast<std::string*>(name) = file;
            return -1;
        };
        check(H5Pset_elink_cb(properties, stop, &other_file));
    }

    void refuse_link() const {
        if (!other_file.empty()) throw ExternalReference("an external link leads to " + other_file);
    }

    Handle properties{H5Pcreate(H5P_DATASET_ACCESS)};
    std::string other_file;
};

void require_scalar(const Handle& space) {
    if (H5Sget_simple_extent_npoints(space) != 1) throw Error("expected one value, but found an array");
}

template <class T>
T scalar_attribute(hid_t object, const std::string& name, hid_t type) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    require_scalar(Handle(H5Aget_space(attribute)));
    T value{};
    check(H5Aread(attribute, type, &value));
    return value;
}

}  // namespace

hid_t check(hid_t status) {
    if (status >= 0) return status;
    std::string message = "HDF5 failed";
    const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &message);
    // HDF5 reports a failed system call with all its arguments. Keep only the system's error message.
    constexpr std::string_view system_message = "error message = '";
    if (const auto at = message.find(system_message); at != std::string::npos)
        message = split(message.substr(at + system_message.size()), '\'')[0];
    throw Error(message);
}

void silence_this_thread() {
    [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle open_file(const std::filesystem::path& path, Mode mode) {
    // HDF5's exit handler crashes on a file that could not be closed, as on a full disk.
    [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
    silence_this_thread();
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_driver(access, driver_without_locks(mode), nullptr));
    if (mode == Mode::create)
        return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, with_reserved_header(H5P_FILE_CREATE, 3500), access));
    return Handle(H5Fopen(path.c_str(), mode == Mode::read ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access));
}

bool exists(hid_t file, const std::string& path) {
    NoExternalLinks access;
    const bool is_there = H5Lexists(file, path.c_str(), access.properties) > 0;
    access.refuse_link();
    return is_there;
}

Handle open_dataset(hid_t location, const std::string& path) {
    NoExternalLinks access;
    const hid_t opened = H5Dopen2(location, path.c_str(), access.properties);
    access.refuse_link();
    Handle dataset(opened);
    const Handle creation(H5Dget_create_plist(dataset));
    std::array<char, 1024> other{};
    std::size_t sources = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        if (H5Pget_virtual_count(creation, &sources) >= 0 && sources > 0)
            H5Pget_virtual_filename(creation, 0, other.data(), other.size() - 1);
        throw ExternalReference("`" + path + "` is a virtual dataset, whose data are in " + other.data());
    }
    if (H5Pget_external_count(creation) > 0) {
        H5Pget_external(creation, 0, other.size() - 1, other.data(), nullptr, nullptr);
        throw ExternalReference("`" + path + "` has external storage: its data are in " + other.data());
    }
    return dataset;
}

Handle make_group(hid_t location, const std::string& name, std::size_t header_bytes) {
    return Handle(H5Gcreate2(location, name.c_str(), H5P_DEFAULT, with_reserved_header(H5P_GROUP_CREATE, header_bytes),
                             H5P_DEFAULT));
}

Handle type_of(ElementType element) {
    if (element == ElementType::int64) return Handle(H5Tcopy(H5T_NATIVE_INT64));
    const hid_t part =
        element == ElementType::float32 || element == ElementType::complex64 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (!is_complex(element)) return Handle(H5Tcopy(part));
    Handle type(H5Tcreate(H5T_COMPOUND, bytes_of(element)));
    check(H5Tinsert(type, "r", 0, part));
    check(H5Tinsert(type, "i", bytes_of(element) / 2, part));
    return type;
}

Handle fixed_text_type(std::size_t bytes) {
    Handle type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, bytes));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    check(H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
}

Handle space_of(const Shape& shape) {
    const std::vector<hsize_t> extents(shape.begin(), shape.end());
    return Handle(shape.empty() ? H5Screate(H5S_SCALAR)
                                : H5Screate_simple(static_cast<int>(shape.size()), extents.data(), nullptr));
}

Shape shape_of(hid_t dataset) {
    const Handle space(H5Dget_space(dataset));
    std::vector<hsize_t> extents(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
    check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
    return {extents.begin(), extents.end()};
}

std::size_t read_count(hid_t location, const std::string& path, const std::function<std::size_t()>& all) {
    const Handle dataset = open_dataset(location, path);
    const Shape tiles = shape_of(dataset);
    if (tiles.empty()) require_scalar(Handle(H5Dget_space(dataset)));
    std::vector<std::int64_t> counts(count_of(tiles));
    if (!counts.empty()) check(H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, counts.data()));
    if (tiles.empty()) return static_cast<std::size_t>(counts[0]);
    return std::ranges::count(counts, 0) > 0 ? 0 : all();
}

std::string read_text(hid_t location, const std::string& path) {
    const Handle dataset = open_dataset(location, path);
    const auto read = [&](hid_t type, void* to) { return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to); };
    return joined(read_texts(Handle(H5Dget_space(dataset)), read));
}

void write_text(hid_t location, const std::string& path, const std::string& text) {
    const Handle type = text_type();
    const Handle dataset(H5Dcreate2(location, path.c_str(), type, space_of({}), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    const char* pointer = text.c_str();
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(&pointer)));
}

void reserve_string_heap(hid_t file, const std::vector<std::string>& texts) {
    const Handle type = text_type();
    const Handle scratch(H5Dcreate_anon(file, type, space_of({texts.size()}), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Oincr_refcount(scratch));  // Freeing it could shorten the file.
    std::vector<const char*> pointers;
    for (const std::string& text : texts) pointers.push_back(text.c_str());
    check(H5Dwrite(scratch, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(pointers.data())));
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
    std::ranges::fill(pointers, nullptr);
    check(H5Dwrite(scratch, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(pointers.data())));
}

void set_attribute(hid_t object, const std::string& name, const std::string& text) {
    const char* pointer = text.c_str();
    write_attribute(object, name, text_type(), {}, static_cast<const void*>(&pointer));
}

void set_attribute(hid_t object, const std::string& name, const std::vector<std::string>& texts) {
    std::vector<const char*> pointers;
    pointers.reserve(texts.size());
    for (const std::string& text : texts) pointers.push_back(text.c_str());
    write_attribute(object, name, text_type(), {texts.size()}, static_cast<const void*>(pointers.data()));
}

void set_attribute(hid_t object, const std::string& name, std::int64_t value) {
    write_attribute(object, name, H5T_NATIVE_INT64, {}, &value);
}

void set_attribute(hid_t object, const std::string& name, double value) {
    write_attribute(object, name, H5T_NATIVE_DOUBLE, {}, &value);
}

std::vector<std::string> texts_attribute(hid_t object, const std::string& name) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    if (const Handle type(H5Aget_type(attribute)); H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0) {
        const std::size_t bytes = H5Tget_size(type);
        std::string all(H5Aget_storage_size(attribute), '\0');
        if (bytes == 0 || all.size() != bytes * static_cast<std::size_t>(
                                                    H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))))
            return {};
        check(H5Aread(attribute, type, all.data()));
        std::vector<std::string> texts;
        for (std::size_t at = 0; at < all.size(); at += bytes) texts.emplace_back(all.substr(at, bytes).c_str());
        return texts;
    }
    return read_texts(Handle(H5Aget_space(attribute)),
                      [&](hid_t type, void* to) { return H5Aread(attribute, type, to); });
}

std::int64_t integer_attribute(hid_t object, const std::string& name) {
    return scalar_attribute<std::int64_t>(object, name, H5T_NATIVE_INT64);
}

double number_attribute(hid_t object, const std::string& name) {
    return scalar_attribute<double>(object, name, H5T_NATIVE_DOUBLE);
}

}  // namespace orrery::hdf5
