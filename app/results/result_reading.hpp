#pragma once

#include <filesystem>
#include <memory>

#include "app/results/attributes.hpp"
#include "models/data/slab.hpp"
#include "models/sink.hpp"

/// Reading a result, also while a run writes it. All throw InputError if this version cannot read the file.
namespace orrery {

using Counts = std::map<std::string, std::size_t>;

/// What a result file says of itself.
struct ResultHeader {
    Attributes attributes;
    std::string project;
    Counts counts;
};

ResultHeader read_result_header(const std::filesystem::path& path);

/// The datasets that `counts` names. An open-ended one that has no place in `/results` yet has 0 for its first extent.
std::vector<Dataset> read_result_datasets(const std::filesystem::path& path, const Counts& counts);

Array read_result_slab(const std::filesystem::path& path, const Dataset& dataset, const Slab& slab);

/// While this lives, reads of the file are quicker, and may miss what is added to it.
std::shared_ptr<void> hold_result_open(const std::filesystem::path& path);

/// Of an open HDF5 file.
Attributes read_attributes(std::int64_t file);

/// The entries in each block of an open-ended dataset, and where that block is.
constexpr std::size_t block_entries = 4096;
std::string block_path(const std::string& dataset, std::size_t block);

/// Its line in `/layout`. A model's views count on the shapes that it wrote, so a dataset that differs is refused.
std::string layout_of(const Dataset& dataset);

}  // namespace orrery
