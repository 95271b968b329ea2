#pragma once

#include <filesystem>
#include <memory>

#include "app/results/attributes.hpp"
#include "models/data/slab.hpp"
#include "models/sink.hpp"

/// Reading a result, even while a run writes it. All functions throw InputError if this version cannot read the file.
namespace orrery {

using Counts = std::map<std::string, std::size_t>;

/// A result file's metadata.
struct ResultHeader {
    Attributes attributes;
    std::string project;
    Counts counts;
};

ResultHeader read_result_header(const std::filesystem::path& path);

/// The datasets that `counts` names. An open-ended one that is not yet in `/results` has a first extent of 0.
std::vector<Dataset> read_result_datasets(const std::filesystem::path& path, const Counts& counts);

Array read_result_slab(const std::filesystem::path& path, const Dataset& dataset, const Slab& slab);

/// The same into the caller's memory.
void read_result_slab(const std::filesystem::path& path, const Dataset& dataset, const Slab& slab, std::byte* to);

/// Keeps the file open while the handle lives. Reads are then faster, but may miss newly added data.
std::shared_ptr<void> hold_result_open(const std::filesystem::path& path);

/// `file` is an open HDF5 file.
Attributes read_attributes(std::int64_t file);

/// The number of entries in each block of an open-ended dataset, and a block's path.
constexpr std::size_t block_entries = 4096;
std::string block_path(const std::string& dataset, std::size_t block);

/// The dataset's line in `/layout`. A model's views rely on the shapes that it wrote, so a dataset that differs is
/// rejected.
std::string layout_of(const Dataset& dataset);

}  // namespace orrery
