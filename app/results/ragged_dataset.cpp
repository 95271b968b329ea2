#include "app/results/ragged_dataset.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {
namespace {

/// So many entries by so many rows.
struct Chunk {
    std::size_t entries, rows;
};

/// The most rows of the entries in each row of chunks.
std::vector<std::size_t> longest_of_each(const std::vector<std::size_t>& starts, std::size_t entries) {
    std::vector<std::size_t> longest(divide_up(starts.size() - 1, entries));
    for (std::size_t b = 0; b + 1 < starts.size(); ++b)
        longest[b / entries] = std::max(longest[b / entries], starts[b + 1] - starts[b]);
    return longest;
}

/// Large chunks store more padding, and small ones take more time to create.
Chunk best_chunk(const Dataset& dataset) {
    constexpr std::size_t bytes_worth_a_chunk = 2048, most_bytes = std::size_t{1} << 22U;
    const std::size_t row_bytes = dataset.row_size() * bytes_of(dataset.element);
    Chunk best{1, 1};
    std::size_t least_cost = SIZE_MAX;
    for (std::size_t entries = 1; entries <= std::min<std::size_t>(dataset.shape[0], 256); entries *= 4) {
        const std::vector<std::size_t> longest = longest_of_each(*dataset.row_starts, entries);
        for (std::size_t rows = 1; rows <= dataset.shape[1] && entries * rows * row_bytes <= most_bytes; rows *= 2) {
            std::size_t cost = 0;
            for (const std::size_t length : longest)
                cost += divide_up(length, rows) * (entries * rows * row_bytes + bytes_worth_a_chunk);
            if (cost < least_cost) best = {entries, rows};
            least_cost = std::min(least_cost, cost);
        }
    }
    return best;
}

}  // namespace

void fill_with_padding(const Dataset& dataset, std::span<std::byte> values) {
    const auto fill = [&]<class T>(T value) {
        std::fill_n(reinterpret_cast<T*>(values.data()), values.size() / sizeof(T), value);
    };
    if (dataset.element == ElementType::int64) return fill(std::int64_t{0});
    dataset.element == ElementType::float32 ? fill(NAN) : fill(double{NAN});
}

hdf5::Handle make_ragged_dataset(hid_t location, const Dataset& dataset) {
    const Chunk chunk = best_chunk(dataset);
    std::vector<hsize_t> extents(dataset.shape.begin(), dataset.shape.end()), corner(extents.size());
    extents[0] = chunk.entries;
    extents[1] = chunk.rows;
    Bytes padding(chunk.entries * chunk.rows * dataset.row_size() * bytes_of(dataset.element));
    fill_with_padding(dataset, padding);

    const hdf5::Handle type = hdf5::type_of(dataset.element), properties(H5Pcreate(H5P_DATASET_CREATE));
    hdf5::check(H5Pset_chunk(properties, static_cast<int>(extents.size()), extents.data()));
    hdf5::check(H5Pset_fill_value(properties, type, padding.data()));
    hdf5::Handle stored(H5Dcreate2(location, dataset.name.c_str(), type, hdf5::space_of(dataset.shape), H5P_DEFAULT,
                                   properties, H5P_DEFAULT));
    for (const std::size_t length : longest_of_each(*dataset.row_starts, chunk.entries)) {
        for (corner[1] = 0; corner[1] < length; corner[1] += chunk.rows)
            hdf5::check(H5Dwrite_chunk(stored, H5P_DEFAULT, 0, corner.data(), padding.size(), padding.data()));
        corner[0] += chunk.entries;
    }
    return stored;
}

hdf5::Handle open_ragged_dataset(hid_t location, const std::string& path) {
    hdf5::open_dataset(location, path);  // This refuses a link to another file.
    const hdf5::Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    hdf5::check(H5Pset_chunk_cache(access, 0, 0, 1));
    return hdf5::Handle(H5Dopen2(location, path.c_str(), access));
}

void write_ragged_rows(hid_t stored, const Dataset& dataset, std::size_t first, std::span<const std::byte> values) {
    const std::vector<std::size_t>& starts = *dataset.row_starts;
    const std::size_t row_bytes = dataset.row_size() * bytes_of(dataset.element);
    const hdf5::Handle type = hdf5::type_of(dataset.element), space(H5Dget_space(stored));
    Shape shape = dataset.shape;
    shape[0] = 1;
    std::vector<hsize_t> corner(shape.size());
    for (std::size_t row = first / dataset.row_size(); !values.empty(); row += shape[1]) {
        const auto end = std::ranges::upper_bound(starts, row);
        corner[0] = static_cast<hsize_t>(end - starts.begin() - 1);
        corner[1] = row - end[-1];
        shape[1] = std::min(*end - row, values.size() / row_bytes);
        const std::vector<hsize_t> extents(shape.begin(), shape.end());
        hdf5::check(H5Sselect_hyperslab(space, H5S_SELECT_SET, corner.data(), nullptr, extents.data(), nullptr));
        hdf5::check(H5Dwrite(stored, type, hdf5::space_of(shape), space, H5P_DEFAULT, values.data()));
        values = values.subspan(shape[1] * row_bytes);
    }
}

}  // namespace orrery
