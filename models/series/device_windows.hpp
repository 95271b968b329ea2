#pragma once

#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"
#include "models/series/windows.hpp"

namespace orrery::series {

template <class T>
Buffer uploaded(Stream& stream, const std::vector<T>& values) {
    return values.empty() ? stream.allocate(8) : stream.allocate_from(std::as_bytes(std::span(values)));
}

/// Uploads `item(k)` for each k below `count`. Items are computed in parallel, straight into the staging memory.
template <class T, class Item>
Buffer uploaded_items(Stream& stream, std::size_t count, Item item) {
    Buffer buffer = stream.allocate(count * sizeof(T));
    const auto fill = [&](std::size_t offset, std::span<std::byte> piece) {
        T* const items = reinterpret_cast<T*>(piece.data());
        cpu::parallel_for(piece.size() / sizeof(T), piece.size() / 8,
                          [&](std::size_t first, std::size_t end, std::size_t) {
                              for (std::size_t k = first; k < end; ++k) items[k] = item(offset / sizeof(T) + k);
                          });
    };
    stream.upload_in_pieces(buffer, 0, buffer.size(), fill, sizeof(T));
    return buffer;
}

template <class T>
std::vector<T> downloaded(Stream& stream, const Buffer& buffer, std::size_t first, std::size_t count) {
    std::vector<T> values(count);
    stream.download(buffer, first * sizeof(T), std::as_writable_bytes(std::span(values)));
    return values;
}

/// Downloads reals of the run's precision and widens them to double.
std::vector<double> downloaded_reals(const Target& target, const Buffer& buffer, std::size_t first, std::size_t count);

/// The kernel at `path` in the run's precision, with `windows.kernel` included before it.
KernelSource series_source(const Target& target, KernelSource source, std::string_view path);

/// Compiles a model's kernels and those of its windows in parallel, so that the device has them when they are needed.
void compile_kernels(const Target& target, std::vector<KernelSource> sources);

/// As in tile.kernel: diagonals per workgroup, diagonals per thread, and rows loaded into shared memory at a time.
constexpr std::size_t tile_width = 256, tile_side = 8, chunk_rows = 64;

/// The preamble of a kernel that processes tiles.
KernelSource tile_source();

/// The height of a tile: as many rows as one launch allows, and at most `most`.
std::size_t tile_rows_for(const Target& target, std::size_t window, std::size_t most);

/// Loop iterations per row of a tile, assuming that the driver unrolls nothing.
constexpr std::size_t iterations_per_row = 25;

/// Windows on a device, in the layout that `windows.kernel` describes.
struct DeviceWindows {
    /// If `tile_rows` is not 0, each multiple of it is also a restart.
    DeviceWindows(const Target& target, const Windows& windows, std::size_t tile_rows = 0);

    /// A copy that shares the samples and terms, without the restarts at the tops of tiles.
    [[nodiscard]] DeviceWindows without_tiles(const Target& target, const Windows& windows) const;

    /// The number of restarts before `window`.
    [[nodiscard]] std::size_t restarts_before(std::size_t window) const;

    std::size_t count, length;
    std::vector<std::uint32_t> restarts;
    Buffer samples, terms, restart_list, restart_counts;
    std::shared_ptr<const Kernel> products;

private:
    void list_restarts(const Target& target, const Windows& windows, std::size_t tile_rows);
};

/// Selects the dot products to evaluate directly. For each offset and each restart w of one series, these are the
/// products with `run` consecutive windows of the other series. The run starts at the offset (plus w, if
/// `from_restart`), and ascends or descends.
struct ProductRuns {
    std::size_t first_restart, restarts, run;
    std::vector<std::uint32_t> offsets;  ///< Modulo 2³².
    bool from_restart = false, descend = false;
};

/// The layout is [offset][restart][run]. Products beyond the ends of `other` are 0.
Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const ProductRuns& runs);

/// The layout is [k][run]: the products of window `windows[k]` with `run` windows of `other`, starting at `windows[k] +
/// offsets[k]`.
Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const std::vector<std::uint32_t>& windows, const std::vector<std::uint32_t>& offsets,
                       std::size_t run);

}  // namespace orrery::series
