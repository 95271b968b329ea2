#pragma once

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "models/data/array.hpp"

/// RAII and exceptions around HDF5's C interface.
namespace orrery::hdf5 {

struct Error : std::runtime_error {
    using runtime_error::runtime_error;
};

/// Thrown instead of following a reference to another file, whose path the author of this file controls.
struct ExternalReference : Error {
    using Error::Error;
};

/// Throws Error, with the library's innermost message, if `status` is negative.
hid_t check(hid_t status);

/// Stops HDF5 from printing its errors. The setting is per thread.
void silence_this_thread();

class Handle {
public:
    Handle() = default;
    explicit Handle(hid_t id) : id_(check(id)) {}
    ~Handle() {
        if (id_ >= 0) H5Idec_ref(*this);
    }
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }

    operator hid_t() const {
        silence_this_thread();
        return id_;
    }

private:
    hid_t id_ = -1;
};

enum class Mode : std::uint8_t { read, update, create };

/// Opens without HDF5's file lock, which would keep readers out of a result that is being written.
Handle open_file(const std::filesystem::path& path, Mode mode);

/// Both throw ExternalReference for external links; `open_dataset` also for external storage and virtual datasets.
bool exists(hid_t file, const std::string& path);
Handle open_dataset(hid_t location, const std::string& path);

/// `header_bytes` reserves space for the group's links: about 24 bytes plus the name for each.
Handle make_group(hid_t location, const std::string& name, std::size_t header_bytes);

/// Complex numbers are the compound {r, i}, as in h5py.
Handle type_of(ElementType element);

/// UTF-8, padded with zeros.
Handle fixed_text_type(std::size_t bytes);

/// An empty shape gives a scalar dataspace.
Handle space_of(const Shape& shape);
Shape shape_of(hid_t dataset);

/// Reads the count in a result's `/progress/NAME`. Tiled work stores a mask there, which gives `all()` if every tile is
/// done and 0 otherwise.
std::size_t read_count(hid_t location, const std::string& path, const std::function<std::size_t()>& all);
std::string read_text(hid_t location, const std::string& path);
void write_text(hid_t location, const std::string& path, const std::string& text);

/// Writes these strings to an anonymous dataset, flushes, and frees them. Writing them later then needs no space beyond
/// the end of file recorded in the superblock.
void reserve_string_heap(hid_t file, const std::vector<std::string>& texts);

/// Attributes. Writing replaces an existing attribute of the same name.
void set_attribute(hid_t object, const std::string& name, const std::string& text);
void set_attribute(hid_t object, const std::string& name, const std::vector<std::string>& texts);
void set_attribute(hid_t object, const std::string& name, std::int64_t value);
void set_attribute(hid_t object, const std::string& name, double value);
std::vector<std::string> texts_attribute(hid_t object, const std::string& name);
std::int64_t integer_attribute(hid_t object, const std::string& name);
double number_attribute(hid_t object, const std::string& name);

}  // namespace orrery::hdf5
