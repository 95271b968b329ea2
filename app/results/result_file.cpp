#include "app/results/result_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/results/ragged_dataset.hpp"
#include "app/results/result_layout.hpp"
#include "compute/base/text.hpp"
#include "compute/system/file_lock.hpp"
#include "compute/system/files.hpp"
#include "compute/system/open_file.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using hdf5::check, hdf5::Handle;

template <class Work>
auto writing(const fs::path& path, Work work) {
    const auto failure = [&](const std::string& cause) {
        return RunError(fmt::format("{} cannot be written: {}", resolve_lock_path(path).string(), cause));
    };
    try {
        return work();
    } catch (const hdf5::Error& error) {
        throw failure(error.what());
    } catch (const std::system_error& error) {
        throw failure(error.code().message());
    }
}

class Hdf5Result : public ResultFile {
public:
    /// `temporary` is empty if the file already has its final name.
    Hdf5Result(fs::path path, fs::path temporary, const std::vector<Dataset>& datasets)
        : path_(std::move(path)),
          temporary_(std::move(temporary)),
          raw_(std::make_unique<OpenFile>(temporary_.empty() ? path_ : temporary_)),
          file_(hdf5::open_file(temporary_.empty() ? path_ : temporary_, hdf5::Mode::update)),
          stored_(read_attributes(file_)) {
        for (const Dataset& dataset : datasets) {
            Extent& extent =
                extents_[dataset.name] = {dataset, dataset.mask.empty() ? offset_of("/progress/" + dataset.name) : 0};
            const std::string result = "/results/" + dataset.name;
            if (!dataset.open_ended) {
                if (hdf5::shape_of(hdf5::open_dataset(file_, result)) != stored_shape(dataset))
                    throw hdf5::Error(result + " has an unexpected shape");
                if (count_of(dataset.shape) > 0 && !dataset.row_starts) extent.blocks.push_back(offset_of(result));
                continue;
            }
            while (hdf5::exists(file_, block_path(dataset.name, extent.blocks.size())))
                extent.blocks.push_back(offset_of(block_path(dataset.name, extent.blocks.size())));
            if (hdf5::exists(file_, result)) unlink(result);
        }
        flush();
    }

    ~Hdf5Result() override {
        std::error_code ignored;
        if (!temporary_.empty()) fs::remove(temporary_, ignored);
    }

    void rename_into_place() override {
        writing(path_, [&] { fs::rename(temporary_, path_); });
        temporary_.clear();
    }

    void rename_if_absent() override {
        writing(path_, [&] {
            // Unlike a rename, a hard link never replaces a file. FAT has no links, so there it falls back to a rename.
            std::error_code error;
            fs::create_hard_link(temporary_, path_, error);
            if (error == std::errc::file_exists) throw std::system_error(error);
            if (error) fs::rename(temporary_, path_);
            fs::remove(temporary_);
            // Some network file systems give each link its own inode number.
            if (!raw_->is_named(path_)) continue_in(path_);
        });
        temporary_.clear();
    }

    bool restore_if_removed() override {
        if (raw_->is_named(path_)) return false;
        writing(path_, [&] {
            if (fs::exists(path_)) throw hdf5::Error("another file has taken its place");
            temporary_ = temporary_beside(path_);
            raw_->copy_to(temporary_);
            continue_in(temporary_);
        });
        rename_if_absent();
        return true;
    }

    void write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) override {
        Extent& extent = extents_.at(dataset.name);
        const std::size_t block_bytes = extent.block_bytes();
        writing(path_, [&] {
            if (dataset.row_starts) {
                write_ragged_rows(open_ragged_dataset(file_, "/results/" + dataset.name), dataset, first, values);
                return;
            }
            for (std::size_t at = first * bytes_of(dataset.element); !values.empty();) {
                if (dataset.open_ended && at / block_bytes == extent.blocks.size()) add_blocks(extent);
                const std::size_t bytes = std::min(values.size(), block_bytes - at % block_bytes);
                raw_->write_at(extent.blocks.at(at / block_bytes) + at % block_bytes, values.first(bytes));
                values = values.subspan(bytes);
                at += bytes;
            }
        });
    }

    bool read(const Dataset& dataset, std::size_t first, std::span<std::byte> values) const override {
        writing(path_, [&] {
            raw_->read_at(extents_.at(dataset.name).blocks.at(0) + first * bytes_of(dataset.element), values);
        });
        return true;
    }

    void commit(const Dataset& dataset, std::size_t entries) override {
        if (!dataset.mask.empty()) return;
        Extent& extent = extents_.at(dataset.name);
        writing(path_, [&] { raw_->write_at(extent.count_offset, std::as_bytes(std::span(&entries, 1))); });
        extent.entries = entries;
    }

    void describe(const Attributes& attributes) override {
        if (attributes == stored_) return;
        writing(path_, [&] {
            std::vector<std::string> texts;
            if (attributes.notes != stored_.notes) texts = attributes.notes;
            if (attributes.accepted != stored_.accepted)
                texts.insert(texts.end(), attributes.accepted.begin(), attributes.accepted.end());
            if (attributes.device != stored_.device) texts.insert(texts.end(), {attributes.backend, attributes.device});
            if (attributes.status != stored_.status) texts.push_back(attributes.status);
            reserve_space(3 * joined(texts).size());
            if (!texts.empty()) hdf5::reserve_string_heap(file_, texts);
            const auto update = [&](const char* name, auto member) {
                if (stored_.*member != attributes.*member) hdf5::set_attribute(file_, name, attributes.*member);
            };
            update("backend", &Attributes::backend);
            update("device", &Attributes::device);
            update("notes", &Attributes::notes);
            update("accepted", &Attributes::accepted);
            update("compute_seconds", &Attributes::compute_seconds);
            update("startup_seconds", &Attributes::startup_seconds);
            update("status", &Attributes::status);
            // The strings are in a heap, which must reach the file before the root's header points into it. Flushing
            // any other object flushes that heap.
            check(H5Oflush(hdf5::open_dataset(file_, "project")));
            flush();
            stored_ = attributes;
        });
    }

    void finish(const Attributes& attributes) override {
        writing(path_, [&] {
            for (const auto& [name, extent] : extents_) {
                if (extent.dataset.open_ended) join_blocks(extent);
            }
            describe(attributes);
            if (attributes.status == "complete" && hdf5::exists(file_, "blocks")) unlink("blocks");
            raw_->cut_at(size());
        });
    }

    void sync() override {
        writing(path_, [&] { raw_->sync(); });
    }

private:
    struct Extent {
        Dataset dataset;
        std::size_t count_offset = 0, entries = 0;
        std::vector<std::size_t> blocks;  ///< Offsets in the file. A dataset of known size is one block.

        [[nodiscard]] std::size_t entry_bytes() const { return dataset.entry_size() * bytes_of(dataset.element); }
        [[nodiscard]] std::size_t block_bytes() const {
            return entry_bytes() * (dataset.open_ended ? block_entries : dataset.shape[0]);
        }
    };

    /// Continues in another file with identical contents.
    void continue_in(const fs::path& path) {
        auto raw = std::make_unique<OpenFile>(path);
        file_ = hdf5::open_file(path, hdf5::Mode::update);
        raw_ = std::move(raw);
    }

    void flush() const { check(H5Fflush(file_, H5F_SCOPE_LOCAL)); }

    /// The file size as HDF5 sees it.
    [[nodiscard]] std::size_t size() const {
        hsize_t bytes = 0;
        check(H5Fget_filesize(file_, &bytes));
        return bytes;
    }

    /// Call before adding anything. HDF5 continues after a failed write, and would leave a superblock that claims more
    /// than the file holds.
    void reserve_space(std::size_t bytes) const {
        constexpr std::size_t for_headers_and_heaps = 16384;
        raw_->reserve(size(), bytes + for_headers_and_heaps);
    }

    [[nodiscard]] std::size_t offset_of(const std::string& path) const {
        const haddr_t offset = H5Dget_offset(hdf5::open_dataset(file_, path));
        if (offset == HADDR_UNDEF) throw hdf5::Error(path + " is no longer contiguous");
        return offset;
    }

    /// Flushes the objects before linking them, so that no link points to an incomplete one.
    void link(const std::map<std::string, Handle>& objects_by_path) const {
        flush();
        reserve_space(128 * objects_by_path.size());
        for (const auto& [path, object] : objects_by_path)
            check(H5Olink(object, file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
        flush();
    }

    /// Does not free the object's space: HDF5 would truncate the file before updating the superblock.
    void unlink(const std::string& path) const {
        check(H5Oincr_refcount(Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT))));
        flush();
        check(H5Ldelete(file_, path.c_str(), H5P_DEFAULT));
        flush();
    }

    /// Grows by an eighth at a time, since a flush costs more than filling a block.
    void add_blocks(Extent& extent) const {
        constexpr std::size_t header_bytes = 512;
        std::vector<std::size_t> offsets = extent.blocks;
        const std::size_t count = 1 + offsets.size() / 8;
        reserve_space(count * (extent.block_bytes() + header_bytes));
        std::map<std::string, Handle> blocks;
        while (blocks.size() < count) {
            Handle block =
                make_dataset(file_, "", stored_type(extent.dataset), with_entries(extent.dataset, block_entries));
            offsets.push_back(H5Dget_offset(block));
            blocks.emplace(block_path(extent.dataset.name, offsets.size() - 1), std::move(block));
        }
        link(blocks);
        extent.blocks = std::move(offsets);
    }

    void join_blocks(const Extent& extent) const {
        const Dataset& dataset = extent.dataset;
        if (hdf5::exists(file_, "/results/" + dataset.name)) return;
        reserve_space(extent.entries * extent.entry_bytes());
        Handle whole = make_dataset(file_, "", stored_type(dataset), with_entries(dataset, extent.entries));
        label(whole, dataset);
        Bytes bytes;
        for (std::size_t first = 0; first < extent.entries; first += block_entries) {
            bytes.resize(std::min(block_entries, extent.entries - first) * extent.entry_bytes());
            raw_->read_at(extent.blocks[first / block_entries], bytes);
            raw_->write_at(H5Dget_offset(whole) + first * extent.entry_bytes(), bytes);
        }
        std::map<std::string, Handle> joined;
        joined.emplace("/results/" + dataset.name, std::move(whole));
        link(joined);
    }

    fs::path path_, temporary_;
    std::unique_ptr<OpenFile> raw_;
    Handle file_;
    Attributes stored_;
    std::map<std::string, Extent> extents_;
};

}  // namespace

std::unique_ptr<ResultFile> ResultFile::create_temporary(const fs::path& path, const std::string& project,
                                                         const std::vector<Dataset>& datasets,
                                                         const Attributes& attributes, const InMemoryArrays& inputs) {
    const fs::path temporary = temporary_beside(path);
    try {
        return writing(path, [&] {
            lay_out(temporary, project, datasets, attributes, inputs);
            return std::make_unique<Hdf5Result>(path, temporary, datasets);
        });
    } catch (const RunError&) {
        std::error_code ignored;
        fs::remove(temporary, ignored);
        throw;
    }
}

std::unique_ptr<ResultFile> ResultFile::reopen(const fs::path& path, const std::vector<Dataset>& datasets) {
    return writing(path, [&] { return std::make_unique<Hdf5Result>(path, fs::path(), datasets); });
}

}  // namespace orrery
