#pragma once

#include "compute/cpu/threads.hpp"
#include "compute/device/stream.hpp"
#include "models/series/windows.hpp"

namespace orrery::series {

template <class T>
Buffer uploaded(Stream& stream, const std::vector<T>& values) {
    return values.empty() ? stream.allocate(8) : stream.allocate_from(std::as_bytes(std::span(values)));
}

/// `item(k)` for each k below `count`. They are made in parallel, a piece at a time, in memory that is used again.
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

/// Reals of the run's precision.
std::vector<double> downloaded_reals(const Target& target, const Buffer& buffer, std::size_t first, std::size_t count);

/// A model's kernel, after `windows.kernel`.
std::shared_ptr<const Kernel> series_kernel(const Target& target, KernelSource source, std::string_view path);

/// As in tile.kernel: a workgroup's diagonals, a thread's, and the rows that pass through shared memory at a time.
constexpr std::size_t tile_width = 256, tile_side = 8, chunk_rows = 64;

/// The start of a kernel that walks down tiles.
KernelSource tile_source();

/// The rows of a tile that one thread walks down: as many as it may in one launch, and at most `most`.
std::size_t tile_rows_for(const Target& target, std::size_t window, std::size_t most);

/// Of a thread's loops, were a driver not to unroll them.
constexpr std::size_t iterations_a_row = 25;

/// Windows on a device, as `windows.kernel` describes them.
struct DeviceWindows {
    /// Each multiple of `tile_rows`, unless that is 0, is a restart too.
    DeviceWindows(const Target& target, const Windows& windows, std::size_t tile_rows = 0);

    /// With the same samples and terms, and only the windows' own restarts.
    [[nodiscard]] DeviceWindows without_tiles(const Target& target, const Windows& windows) const;

    /// How many restarts come before that window.
    [[nodiscard]] std::size_t restarts_before(std::size_t window) const;

    std::size_t count, length;
    std::vector<std::uint32_t> restarts;
    Buffer samples, terms, restart_list, restart_counts;

private:
    void list_restarts(const Target& target, const Windows& windows, std::size_t tile_rows);
};

/// Which products to evaluate directly: for each of some `offsets`, and each of some restarts w of one series, those
/// with `run` windows of another. These start at the offset, with `from_restart` at w plus the offset, and ascend or
/// descend.
struct ProductRuns {
    std::size_t first_restart, restarts, run;
    std::vector<std::uint32_t> offsets;  ///< Modulo 2³².
    bool from_restart = false, descend = false;
};

/// As [offset][restart][run]; 0 beyond the other's ends.
Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const ProductRuns& runs);

/// As [k][run]: the products of window `windows[k]` with `run` of the other's from that plus `offsets[k]` on.
Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const std::vector<std::uint32_t>& windows, const std::vector<std::uint32_t>& offsets,
                       std::size_t run);

}  // namespace orrery::series
