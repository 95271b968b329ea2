#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/choice.hpp"
#include "models/matrix_profile/join.hpp"
#include "models/series/device_windows.hpp"

namespace orrery::matrix_profile {
namespace {

using series::chunk_rows, series::DeviceWindows;

// As in join.kernel.
constexpr std::size_t key_bytes = sizeof(std::uint64_t);
constexpr unsigned index_bits = 28;
constexpr std::uint64_t index_mask = (1U << index_bits) - 1;
constexpr double steps_per_unit = 0x1p34;
static_assert(band_width == series::tile_width);

/// A small join gets shorter tiles, so that there are enough to fill a GPU. The height does not depend on the GPU,
/// because it affects the rounding.
std::size_t tile_rows_of(const Setup& setup, const Target& target) {
    constexpr double tiles_wanted = 16384;
    const auto rows = static_cast<std::size_t>(setup.pairs_to_do() / setup.fraction / band_width / tiles_wanted);
    const std::size_t least = std::max<std::size_t>(4 * setup.window, 512);
    return series::tile_rows_for(target, setup.window, std::min<std::size_t>(std::max(rows, least), 1U << 15U));
}

/// Screening in float32 halves the float64 instructions but adds others, so it is for cards whose float64 is slow.
/// Vulkan does not report that, and of the cards that it drives only some of NVIDIA's have a fast one. The bound on the
/// ranges keeps the scaled norms within 2^±50, as join.kernel needs.
bool screens_in_float32(const Setup& setup, const Target& target) {
    const DeviceInfo& device = target.stream->device().info();
    const auto fits = [](const series::Series& own) {
        return own.summary.greatest_range / own.summary.min_range < 0x1p60;
    };
    return target.precision == Precision::float64 && fits(setup.series) && fits(setup.searched()) &&
           (device.float64_slowdown == 0 ? device.vendor != nvidia_vendor : device.float64_slowdown >= slow_float64);
}

KernelSource join_source(const Setup& setup, const Target& target) {
    if (!target.stream->device().limits().long_atomics)
        throw DeviceError("this device lacks the 64-bit atomics that a matrix profile needs");
    KernelSource source = series::tile_source();
    source.long_atomics = true;
    source.resident_groups = 16;  // As many as an H100's shared memory holds. That leaves 128 registers to a thread.
    source.define("SCREENS_IN_FLOAT32", screens_in_float32(setup, target) ? 1 : 0);
    return series::series_source(target, source, "models/matrix_profile/join.kernel");
}

/// The tiles of a launch.
struct Tiles {
    std::vector<std::uint32_t> entries;  ///< In the layout that join.kernel reads.
    std::vector<std::uint32_t> rows_before, diagonals;
};

Buffer keys_of(Stream& stream, const Nearest& nearest, std::size_t count) {
    return series::uploaded_items<std::uint64_t>(stream, count, [&](std::size_t i) -> std::uint64_t {
        if (nearest.index.empty() || nearest.index[i] == Nearest::none) return 0;
        return static_cast<std::uint64_t>((nearest.correlation[i] + 2) * steps_per_unit) << index_bits |
               (index_mask - static_cast<std::uint64_t>(nearest.index[i]));
    });
}

/// Calls `visit(i, correlation, index)` for each window that has a neighbour, on several threads.
template <class Visit>
void visit_keys(Stream& stream, const Buffer& buffer, Visit visit) {
    const auto take = [&](std::size_t offset, std::span<const std::byte> piece) {
        const std::span keys(reinterpret_cast<const std::uint64_t*>(piece.data()), piece.size() / key_bytes);
        cpu::parallel_for(keys.size(), keys.size(), [&](std::size_t first, std::size_t end, std::size_t) {
            for (std::size_t k = first; k < end; ++k) {
                if (keys[k] == 0) continue;
                visit(offset / key_bytes + k, static_cast<double>(keys[k] >> index_bits) / steps_per_unit - 2,
                      static_cast<std::int32_t>(index_mask - (keys[k] & index_mask)));
            }
        });
    };
    stream.download_in_pieces(buffer, buffer.size(), take, key_bytes);
}

void read_keys(Stream& stream, const Buffer& keys, Nearest& nearest) {
    if (nearest.index.empty()) nearest = Nearest(keys.size() / key_bytes);
    visit_keys(stream, keys, [&](std::size_t i, double correlation, std::int32_t index) {
        nearest.correlation[i] = correlation;
        nearest.index[i] = index;
    });
}

class DeviceJoin : public Join {
public:
    DeviceJoin(const Setup& setup, const Target& target, const series::Windows& rows, const series::Windows& columns,
               Neighbours start)
        : setup_(setup),
          target_(target),
          stream_(*target.stream),
          tile_rows_(tile_rows_of(setup, target)),
          rows_(target, rows),
          columns_(&columns == &rows ? rows_ : DeviceWindows(target, columns)),
          neighbours_(std::move(start)),
          row_keys_(keys_of(stream_, neighbours_.of_rows, rows_.count)),
          column_keys_(keys_of(stream_, neighbours_.of_columns, columns_.count)),
          kernel_(stream_.device().kernel(join_source(setup, target))) {}

    [[nodiscard]] std::size_t initial_bands() const override {
        constexpr double cells_per_multiprocessor = 0x1p25;  // A few milliseconds.
        const double cells_per_band = setup_.pairs_to_do() / static_cast<double>(setup_.bands_to_do());
        return static_cast<std::size_t>(
            std::ceil(cells_per_multiprocessor * static_cast<double>(stream_.device().limits().multiprocessors) /
                      cells_per_band));
    }

    void add(std::span<const std::uint32_t> bands) override {
        const std::size_t max_products = std::min<std::size_t>(1U << 24U, target_.memory_bytes / 128);
        const std::size_t runs_per_band = std::min(rows_.count, columns_.count + band_width) / tile_rows_ + 2 +
                                          rows_.restarts.size() + columns_.restarts.size();
        const std::size_t at_once = std::max<std::size_t>(1, max_products / band_width / runs_per_band);
        const std::size_t batch_size = divide_up(bands.size(), divide_up(bands.size(), at_once));
        for (std::size_t first = 0; first < bands.size(); first += batch_size)
            launch(bands.subspan(first, std::min(batch_size, bands.size() - first)));
        stream_.wait();
    }

    const Neighbours& neighbours() override {
        read_keys(stream_, row_keys_, neighbours_.of_rows);
        read_keys(stream_, column_keys_, neighbours_.of_columns);
        return neighbours_;
    }

    std::vector<std::int64_t> starts(Nearest Neighbours::* side) override {
        const Buffer& keys = side == &Neighbours::of_rows ? row_keys_ : column_keys_;
        std::vector<std::int64_t> all(keys.size() / key_bytes, -1);
        visit_keys(stream_, keys, [&](std::size_t i, double /*correlation*/, std::int32_t index) { all[i] = index; });
        return all;
    }

private:
    /// Each band is cut at different rows. Concurrent tiles then work on different rows, and each benefits from the
    /// keys that the others have already raised.
    void add_tiles(std::uint32_t band, std::uint32_t place, Tiles& tiles) const {
        const std::ptrdiff_t diagonal = setup_.diagonal_of(band);
        const auto first =
            static_cast<std::size_t>(std::max<std::ptrdiff_t>(0, 1 - diagonal - std::ptrdiff_t{band_width}));
        const std::size_t end =
            std::min(rows_.count, static_cast<std::size_t>(static_cast<std::ptrdiff_t>(columns_.count) - diagonal));
        std::size_t height = (band % (tile_rows_ / chunk_rows) + 1) * chunk_rows;
        for (std::size_t top = first; top < end; top += std::exchange(height, tile_rows_)) {
            const auto row = static_cast<std::uint32_t>(top);
            tiles.diagonals.push_back(static_cast<std::uint32_t>(diagonal));
            tiles.entries.insert(tiles.entries.end(), {row, static_cast<std::uint32_t>(std::min(top + height, end)),
                                                       tiles.diagonals.back(), place});
            // Row 0 needs no previous row, because the first regular window is a restart.
            tiles.rows_before.push_back(std::max(row, 1U) - 1);
        }
    }

    void launch(std::span<const std::uint32_t> bands) {
        Tiles tiles;
        std::vector<std::uint32_t> diagonals, opposites;
        for (const std::uint32_t band : bands) {
            add_tiles(band, static_cast<std::uint32_t>(diagonals.size()), tiles);
            diagonals.push_back(static_cast<std::uint32_t>(setup_.diagonal_of(band)));
            opposites.push_back(-diagonals.back());
        }
        stream_.launch(
            kernel_, tiles.diagonals.size(),
            {{"row_terms", rows_.terms},
             {"column_terms", columns_.terms},
             {"row_restarts", rows_.restart_counts},
             {"column_restarts", columns_.restart_counts},
             {"row_products", series::direct_products(target_, rows_, columns_,
                                                      {0, rows_.restarts.size(), band_width, diagonals, true})},
             {"column_products",
              series::direct_products(target_, columns_, rows_,
                                      {0, columns_.restarts.size(), band_width, opposites, true, true})},
             {"row_keys", row_keys_},
             {"column_keys", column_keys_},
             {"tiles", series::uploaded(stream_, tiles.entries)},
             {"starts",
              series::direct_products(target_, rows_, columns_, tiles.rows_before, tiles.diagonals, band_width)},
             {"rows", rows_.count},
             {"columns", columns_.count}},
            tile_rows_ * series::iterations_per_row);
    }

    const Setup& setup_;
    const Target& target_;
    Stream& stream_;
    std::size_t tile_rows_;
    DeviceWindows rows_, columns_;
    Neighbours neighbours_;
    Buffer row_keys_, column_keys_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace

std::unique_ptr<Join> make_device_join(const Setup& setup, const Target& target, const series::Windows& rows,
                                       const series::Windows& columns, Neighbours start) {
    return std::make_unique<DeviceJoin>(setup, target, rows, columns, std::move(start));
}

void compile_device_join(const Setup& setup, const Target& target) {
    series::compile_kernels(target, {join_source(setup, target)});
}

}  // namespace orrery::matrix_profile
