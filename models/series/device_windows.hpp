#pragma once

#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"
#include "models/series/windows.hpp"

namespace orrery::series {

template <class T>
Buffer uploaded(Stream& stream, const std::vector<T>& values) {
    return values.empty() ? stream.allocate(8) : stream.allocate_from(std::as_bytes(std::span(values)));
}

/// Uploads `item(k)` for each k below `count`. Items are computed in parallel, in chunks that reuse one host buffer.
template <class T, class Item>
Buffer uploaded_items(Stream& stream, std::size_t count, Item item) {
    Buffer buffer = stream.allocate(count * sizeof(T));
    std::vector<T> piece(std::min(count, (std::size_t{2} << 20U) / sizeof(T)));
    for (std::size_t done = 0; done < count; done += piece.size()) {
        piece.resize(std::min(piece.size(), count - done));
        cpu::parallel_for(piece.size(), piece.size() * sizeof(T) / 8,
                          [&](std::size_t first, std::size_t end, std::size_t) {
                              for (std::size_t k = first; k < end; ++k) piece[k] = item(done + k);
                          });
        stream.upload(buffer, done * sizeof(T), std::as_bytes(std::span(piece)));
    }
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

/// Compiles the kernel at `path`, with `windows.kernel` included before it.
std::shared_ptr<const Kernel> series_kernel(const Target& target, KernelSource source, std::string_view path);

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
