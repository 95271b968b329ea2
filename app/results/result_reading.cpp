#include "app/results/result_reading.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>

#include "app/data/hdf5.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using hdf5::check, hdf5::Handle;

template <class Work>
auto reading(const fs::path& path, Work work) {
    // Retry: a run that grows the file between two of our reads makes it look truncated for a moment.
    constexpr int max_attempts = 4;
    for (int attempt = 1;; ++attempt) {
        try {
            return work(hdf5::open_file(path, hdf5::Mode::read));
        } catch (const hdf5::Error& error) {
            if (attempt < max_attempts) continue;
            throw InputError(fmt::format("this is not a readable Orrery result ({})", error.what()),
                             "Check the path, copy the file again if it came from elsewhere, or run the project again.",
                             {path});
        }
    }
}

ElementType element_of(hid_t dataset) {
    const Handle type(H5Dget_type(dataset));
    const std::size_t bytes = H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_STRING:
    case H5T_INTEGER: return ElementType::int64;
    case H5T_FLOAT: return bytes == 4 ? ElementType::float32 : ElementType::float64;
    case H5T_COMPOUND: return bytes == 8 ? ElementType::complex64 : ElementType::complex128;
    default: throw hdf5::Error("a dataset does not hold numbers");
    }
}

std::string scale_of(hid_t dataset, unsigned dimension) {
    std::array<char, 256> name{};
    const auto take_name = [](hid_t, unsigned, hid_t scale, void* to) -> herr_t {
        return H5DSget_scale_name(scale, static_cast<char*>(to), 255) < 0 ? -1 : 1;
    };
    if (check(H5DSget_num_scales(dataset, dimension)) > 0)
        check(H5DSiterate_scales(dataset, dimension, nullptr, take_name, name.data()));
    return name.data();
}

Dataset describe(hid_t file, const std::string& name) {
    const bool in_blocks = !hdf5::exists(file, "/results/" + name) && hdf5::exists(file, "blocks");
    const Handle stored = hdf5::open_dataset(file, in_blocks ? block_path(name, 0) : "/results/" + name);
    Dataset dataset{
        .name = name, .element = element_of(stored), .shape = hdf5::shape_of(stored), .open_ended = in_blocks};
    dataset.scalar = dataset.shape.empty();
    if (dataset.scalar) dataset.shape = {1};
    if (H5Aexists(stored, "units") > 0) dataset.units = joined(hdf5::texts_attribute(stored, "units"));
    if (H5Aexists(stored, "columns") > 0) {
        const auto names = hdf5::texts_attribute(stored, "columns"),
                   units = hdf5::texts_attribute(stored, "column_units");
        if (names.size() != dataset.shape.back() || units.size() != names.size())
            throw hdf5::Error(name + " has a different number of columns than column names");
        for (std::size_t k = 0; k < names.size(); ++k) dataset.headings.push_back({names[k], units[k]});
    }
    if (in_blocks) {
        dataset.shape[0] = 0;
        return dataset;
    }
    for (unsigned dimension = 0; dimension < dataset.shape.size() && !dataset.scalar; ++dimension)
        dataset.scales.push_back(scale_of(stored, dimension));
    if (H5Aexists(stored, "axes") > 0) dataset.scales = hdf5::texts_attribute(stored, "axes");
    if (!dataset.scalar) dataset.scales.resize(dataset.shape.size());
    if (holds_text(dataset)) dataset.shape.push_back(H5Tget_size(Handle(H5Dget_type(stored))) / sizeof(std::int64_t));
    return dataset;
}

/// `to` has room for the slab's values of that type.
void read_slab_into(hid_t file, const std::string& path, const Handle& type, const Slab& slab, std::byte* to) {
    const Handle dataset = hdf5::open_dataset(file, path), space(H5Dget_space(dataset));
    const Shape shape = hdf5::shape_of(dataset);
    if (!lies_within(slab, shape.empty() ? Shape{1} : shape)) throw hdf5::Error(path + " has changed its shape");
    std::vector<hsize_t> first, step, count;
    for (const Slice& slice : slab) {
        first.push_back(slice.first);
        step.push_back(slice.step);
        count.push_back(slice.count);
    }
    if (!shape.empty())
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), step.data(), count.data(), nullptr));
    check(H5Dread(dataset, type, hdf5::space_of(shape_of(slab)), space, H5P_DEFAULT, to));
}

void read_strings(hid_t file, const std::string& path, const Dataset& dataset, const Slab& slab, std::byte* to) {
    const Slab strings(slab.begin(), slab.end() - 1);
    Array all(dataset.element, {count_of(shape_of(strings)), dataset.shape.back()});
    read_slab_into(file, path, hdf5::fixed_text_type(all.shape[1] * bytes_of(all.element)), strings, all.bytes.data());
    std::ranges::copy(sliced(all, {{0, all.shape[0]}, slab.back()}).bytes, to);
}

void read_blocks(hid_t file, const Dataset& dataset, const Slab& slab, std::byte* to) {
    for (std::size_t done = 0; done < slab[0].count;) {
        const std::size_t entry = slab[0].at(done), first = entry % block_entries;
        Slab part = slab;
        part[0] = {first, std::min(slab[0].count - done, divide_up(block_entries - first, slab[0].step)), slab[0].step};
        read_slab_into(file, block_path(dataset.name, entry / block_entries), hdf5::type_of(dataset.element), part, to);
        to += count_of(shape_of(part)) * bytes_of(dataset.element);
        done += part[0].count;
    }
}

std::size_t valid_entries(hid_t file, const std::string& name) {
    return hdf5::read_count(file, "/progress/" + name, [&] { return describe(file, name).shape[0]; });
}

}  // namespace

std::string block_path(const std::string& dataset, std::size_t block) {
    return fmt::format("/blocks/{}/{}", dataset, block);
}

std::string layout_of(const Dataset& dataset) {
    constexpr std::array types{"float32", "float64", "complex64", "complex128", "int64"};
    std::vector<std::string> extents, columns;
    for (const std::size_t extent : dataset.shape) extents.push_back(std::to_string(extent));
    if (dataset.open_ended) extents[0] = "any";
    for (const Heading& heading : dataset.headings) columns.push_back(" " + heading.name);
    return fmt::format("{}: {} ({}){}\n", dataset.name, types.at(static_cast<std::size_t>(dataset.element)),
                       joined(extents), joined(columns, ""));
}

Attributes read_attributes(hid_t file) {
    Attributes attributes;
    for_each_attribute(attributes, [&]<class T>(const char* name, T& value) {
        const bool is_optional = name == std::string_view("accepted") || name == std::string_view("startup_seconds");
        if (is_optional && H5Aexists(file, name) <= 0) return;
        if constexpr (std::is_same_v<T, std::int64_t>) {
            value = hdf5::integer_attribute(file, name);
        } else if constexpr (std::is_same_v<T, double>) {
            value = hdf5::number_attribute(file, name);
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = joined(hdf5::texts_attribute(file, name));
        } else {
            value = hdf5::texts_attribute(file, name);
        }
    });
    return attributes;
}

ResultHeader read_result_header(const fs::path& path) {
    return reading(path, [&](const Handle& file) {
        if (const auto format = hdf5::integer_attribute(file, "format"); format > format_version) {
            throw InputError(fmt::format("the result has format {}, and Orrery {} reads up to format {}", format,
                                         program_version(), format_version),
                             "Open it with a newer Orrery.", {path});
        }
        ResultHeader header{read_attributes(file), hdf5::read_text(file, "project")};
        const auto note_name = [](hid_t, const char* name, const H5L_info_t*, void* counts) -> herr_t {
            (*static_cast<Counts*>(counts))[name] = 0;
            return 0;
        };
        check(H5Literate_by_name(file, "progress", H5_INDEX_NAME, H5_ITER_INC, nullptr, note_name, &header.counts,
                                 H5P_DEFAULT));
        for (auto& [name, count] : header.counts) count = valid_entries(file, name);
        return header;
    });
}

std::vector<Dataset> read_result_datasets(const fs::path& path, const Counts& counts) {
    return reading(path, [&](const Handle& file) {
        const std::string layout = hdf5::exists(file, "layout") ? "\n" + hdf5::read_text(file, "layout") : "";
        const auto is_listed = [&](Dataset dataset, bool open_ended) {
            dataset.open_ended = open_ended;
            return layout.empty() || layout.find("\n" + layout_of(dataset)) != std::string::npos;
        };
        std::vector<Dataset> datasets;
        for (const auto& [name, count] : counts) {
            const Dataset& dataset = datasets.emplace_back(describe(file, name));
            if (!is_listed(dataset, false) && !is_listed(dataset, true))
                throw hdf5::Error(name + " has been changed, and does not match /layout");
            if (!dataset.open_ended && count > dataset.shape[0])
                throw hdf5::Error(name + " has a progress count larger than its size");
        }
        return datasets;
    });
}

void read_result_slab(const fs::path& path, const Dataset& dataset, const Slab& slab, std::byte* to) {
    if (count_of(shape_of(slab)) == 0) return;
    reading(path, [&](const Handle& file) {
        const std::string whole = "/results/" + dataset.name;
        if (holds_text(dataset)) {
            read_strings(file, whole, dataset, slab, to);
        } else if (dataset.open_ended && !hdf5::exists(file, whole)) {
            read_blocks(file, dataset, slab, to);
        } else {
            read_slab_into(file, whole, hdf5::type_of(dataset.element), slab, to);
        }
    });
}

Array read_result_slab(const fs::path& path, const Dataset& dataset, const Slab& slab) {
    Array part(dataset.element, shape_of(slab));
    read_result_slab(path, dataset, slab, part.bytes.data());
    return part;
}

std::shared_ptr<void> hold_result_open(const fs::path& path) {
    return reading(path, [](Handle file) { return std::make_shared<Handle>(std::move(file)); });
}

}  // namespace orrery
