#pragma once

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "models/data/array.hpp"

/// HDF5's C interface, with ownership and exceptions.
namespace orrery::hdf5 {

struct Error : std::runtime_error {
    using runtime_error::runtime_error;
};

/// Reading on would open another file, which whoever wrote this one has chosen.
struct OtherFile : Error {
    using Error::Error;
};

/// Throws Error, with the library's innermost message, if `status` is negative.
hid_t check(hid_t status);

/// Or the library would print its errors. It is a setting of each thread.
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

/// Without HDF5's own lock, which would keep readers out of a result that is being written.
Handle open_file(const std::filesystem::path& path, Mode mode);

/// These two throw OtherFile for external links, and the second also for external storage and virtual datasets.
bool exists(hid_t file, const std::string& path);
Handle open_dataset(hid_t location, const std::string& path);

/// `header_bytes` is room for its links, some 24 bytes and the name for each.
Handle make_group(hid_t location, const std::string& name, std::size_t header_bytes);

/// Complex numbers are the compound {r, i}, as h5py has them.
Handle type_of(ElementType element);

/// UTF-8, filled up with zeros.
Handle fixed_text_type(std::size_t bytes);

/// A scalar for an empty shape.
Handle space_of(const Shape& shape);
Shape shape_of(hid_t dataset);

/// What a result's `/progress/NAME` says. Tiled work has a mask there: that gives `all` if no tile is missing, else 0.
std::size_t read_count(hid_t location, const std::string& path, const std::function<std::size_t()>& all);
std::string read_text(hid_t location, const std::string& path);
void write_text(hid_t location, const std::string& path, const std::string& text);

/// Stores these strings out of sight, flushes, and frees them. Storing them for good then needs no space past the end
/// of the file as its superblock has it.
void rehearse_texts(hid_t file, const std::vector<std::string>& texts);

/// Attributes. Writing replaces one of that name.
void set_attribute(hid_t object, const std::string& name, const std::string& text);
void set_attribute(hid_t object, const std::string& name, const std::vector<std::string>& texts);
void set_attribute(hid_t object, const std::string& name, std::int64_t value);
void set_attribute(hid_t object, const std::string& name, double value);
std::vector<std::string> texts_attribute(hid_t object, const std::string& name);
std::int64_t integer_attribute(hid_t object, const std::string& name);
double number_attribute(hid_t object, const std::string& name);

}  // namespace orrery::hdf5
