#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/data/formats/formats.hpp"
#include "app/data/formats/hdf5_records.hpp"
#include "app/data/formats/table_columns.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using hdf5::check, hdf5::Handle;

#if H5_VERSION_GE(1, 12, 0)
constexpr auto object_info = H5Oget_info_by_name3;
#else
constexpr auto object_info = H5Oget_info_by_name2;
#endif

/// Includes external links, which may point to datasets but are not followed.
std::vector<std::string> datasets_in(hid_t file) {
    std::vector<std::string> paths;
    const auto note = [](hid_t root, const char* name, const H5L_info_t* link, void* found) -> herr_t {
        H5O_info_t object;
        const bool is_dataset = link->type == H5L_TYPE_HARD &&
                                object_info(root, name, &object, H5O_INFO_BASIC, H5P_DEFAULT) >= 0 &&
                                object.type == H5O_TYPE_DATASET;
        if (is_dataset || link->type == H5L_TYPE_EXTERNAL)
            static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
        return 0;
    };
    check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths));
    std::erase_if(paths, [](const std::string& path) { return path.starts_with("/progress/"); });
    return paths;
}

/// Empty if the attribute is missing or is not a string.
std::vector<std::string> texts_of(hid_t object, const char* name) {
    if (H5Aexists(object, name) <= 0 ||
        H5Tget_class(Handle(H5Aget_type(Handle(H5Aopen(object, name, H5P_DEFAULT))))) != H5T_STRING)
        return {};
    return hdf5::texts_attribute(object, name);
}

std::vector<double> numbers_of(hid_t object, const char* name) {
    if (H5Aexists(object, name) <= 0) return {};
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)));
    std::vector<double> numbers(static_cast<std::size_t>(std::clamp<hssize_t>(count, 0, 1000)));
    if (std::ssize(numbers) != count || (count > 0 && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()) < 0))
        throw InputError(fmt::format("its attribute `{}` is not a number", name), "Correct it, or remove it.");
    return numbers;
}

std::string choose_dataset(hid_t file, const DataSource& source, DataReport& report) {
    DataSource named = source;
    named.dataset = source.dataset.empty() ? source.last_frame_of : source.dataset;
    if (!named.dataset.empty() && !named.dataset.starts_with('/')) named.dataset = fmt::format("/{}", named.dataset);
    if (named.dataset.size() > 1 && hdf5::exists(file, named.dataset)) return named.dataset;
    if (!source.last_frame_of.empty() && named.dataset == source.last_frame_of && hdf5::exists(file, "progress"))
        throw InputError("that run did not store " + named.dataset,
                         "Run it again with that stored, or name another `dataset`.");
    if (!source.dataset.empty()) return choose_part(named, report, "dataset");
    std::vector<std::string> others = report.parts;
    std::erase_if(others, [&](const std::string& path) {
        try {
            return joined(texts_of(hdf5::open_dataset(file, path), "CLASS")) == "DIMENSION_SCALE";
        } catch (const hdf5::ExternalReference&) {
            return false;
        }
    });
    return others.size() == 1 ? others[0] : choose_part(source, report, "dataset");
}

void require_filters(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
        std::array<char, 64> name{};
        std::size_t values = 0;
        const H5Z_filter_t filter = H5Pget_filter2(creation, static_cast<unsigned>(k), nullptr, &values, nullptr,
                                                   name.size() - 1, name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0)
            throw InputError(fmt::format("the dataset is compressed with {}, a filter that this HDF5 library lacks",
                                         name[0] != 0 ? name.data() : std::to_string(filter)),
                             "Save it with gzip compression, or with none.");
    }
}

/// Until a run ends, some values in its result are only bounds.
void require_finished(hid_t file, const std::string& path, const DataSource& source, DataReport& report) {
    const std::string status = joined(texts_of(file, "status"));
    if (!path.starts_with("/results/") || !hdf5::exists(file, "progress") || status.empty() || status == "complete")
        return;
    if (!source.unfinished)
        throw InputError(fmt::format("this result is not complete: its status is `{}`", abridged(status)),
                         "Resume its run first, or write { file = …, unfinished = true } to read it anyway.");
    report.notes.push_back(fmt::format("read the result, although its status is `{}`", abridged(status)));
}

Array read_numbers(hid_t file, const std::string& path, hid_t dataset, hid_t type, const DataSource& source) {
    const Handle space(H5Dget_space(dataset));
    Shape shape = hdf5::shape_of(dataset);
    if (!shape.empty()) {
        // From an Orrery result, read only the entries that are marked valid.
        const std::string counter = replace_all(path, "/results/", "/progress/");
        if (counter != path && hdf5::exists(file, counter))
            shape[0] = std::min(shape[0], hdf5::read_count(file, counter, [&] { return shape[0]; }));
        if (std::ranges::count(shape, 0) > 0)
            throw InputError("the dataset is empty", "If its run was interrupted, resume that first.");
        std::vector<hsize_t> start(shape.size()), extents(shape.begin(), shape.end());
        if (path == source.last_frame_of) {
            start[0] = std::exchange(extents[0], 1) - 1;
            shape.erase(shape.begin());
        }
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
    }
    const ElementType element = H5Tget_size(type) == 16 ? ElementType::complex128 : ElementType::float64;
    auto bytes = static_cast<double>(bytes_of(element));
    for (const std::size_t extent : shape) bytes *= static_cast<double>(extent);
    require_data_memory(bytes);
    Array array(element, shape);
    check(H5Dread(dataset, type, hdf5::space_of(shape), space, H5P_DEFAULT, array.bytes.data()));
    return array;
}

/// Applies fill values, scale and offset according to the CF conventions.
void unpack(hid_t dataset, Array& array, DataReport& report) {
    std::vector<double> gaps = numbers_of(dataset, "_FillValue");
    std::ranges::copy(numbers_of(dataset, "missing_value"), std::back_inserter(gaps));
    // The attribute may have higher precision than the data.
    if (const Handle type(H5Dget_type(dataset)); H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 4) {
        for (double& gap : gaps) gap = static_cast<float>(gap);
    }
    const std::vector<double> scale = numbers_of(dataset, "scale_factor"), offset = numbers_of(dataset, "add_offset");
    if (is_complex(array.element) || (gaps.empty() && scale.empty() && offset.empty())) return;
    std::size_t filled = 0;
    for (double& value : std::span(reinterpret_cast<double*>(array.bytes.data()), array.size())) {
        const bool is_gap = std::ranges::count(gaps, value) > 0;
        filled += is_gap ? 1 : 0;
        value = is_gap ? NAN : value * (scale.empty() ? 1 : scale[0]) + (offset.empty() ? 0 : offset[0]);
    }
    if (filled > 0) report.notes.push_back(fmt::format("read {} fill values as NaN", filled));
    if (!scale.empty() || !offset.empty()) report.notes.emplace_back("applied its `scale_factor` and `add_offset`");
}

StoredTable read_dataset(hid_t file, const DataSource& source, DataReport& report) {
    const std::string path = choose_dataset(file, source, report);
    require_finished(file, path, source, report);
    const Handle dataset = hdf5::open_dataset(file, path);
    require_filters(dataset);
    const auto type = numeric_type_for(Handle(H5Dget_type(dataset)));
    StoredTable table =
        type ? StoredTable{read_numbers(file, path, dataset, *type, source)} : read_hdf5_records(dataset);
    if (type) unpack(dataset, table.numbers, report);
    const std::size_t width = table.numbers.shape.size() > 1 ? table.numbers.shape.back() : 1;
    if (auto names = texts_of(dataset, "columns"); names.size() == width && type && table.numbers.shape.size() == 2)
        table.names = std::move(names);
    table.units = texts_of(dataset, "column_units");
    if (table.units.size() != width) table.units = texts_of(dataset, "units");
    if (table.units.size() != width && table.units.size() != 1) table.units.clear();
    if (const std::string columns = path + std::string(columns_suffix);
        type && path.starts_with("/inputs/") && hdf5::exists(file, columns))
        describe_columns(table, hdf5::read_text(file, columns));
    return table;
}

template <class Read>
auto with_file(const std::filesystem::path& path, Read read) {
    try {
        return read(hdf5::open_file(path, hdf5::Mode::read));
    } catch (const hdf5::ExternalReference& other) {
        throw InputError(other.what(),
                         "Only files that the project names are read. Name that file, or copy the data into one file.");
    } catch (const hdf5::Error& error) {
        const bool is_newer = std::string_view(error.what()).find("version") != std::string_view::npos;
        throw InputError(
            fmt::format("it cannot be read as HDF5 ({})", error.what()),
            is_newer
                ? "Its HDF5 format may be newer than this build supports. Save it without libver='latest', or as CSV."
                : "Check that the file is complete, and that `dataset` names an array.");
    }
}

}  // namespace

StoredTable read_hdf5(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    return with_file(path, [&](const Handle& file) {
        report.parts = datasets_in(file);
        return read_dataset(file, source, report);
    });
}

void refuse_external_references(const std::filesystem::path& path) {
    with_file(path, [](const Handle& file) {
        for (const std::string& dataset : datasets_in(file)) hdf5::open_dataset(file, dataset);
    });
}

}  // namespace orrery
