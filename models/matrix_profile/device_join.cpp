#include <algorithm>
#include <cmath>

#include "models/matrix_profile/join.hpp"
#include "models/series/device_windows.hpp"

namespace orrery::matrix_profile {
namespace {

using series::DeviceWindows;

// As in join.kernel.
constexpr unsigned index_bits = 28;
constexpr std::uint64_t index_mask = (1U << index_bits) - 1;
constexpr double steps_per_unit = 0x1p34;
constexpr std::size_t chunk_rows = 128;

Buffer keys_of(Stream& stream, const Nearest& nearest) {
    std::vector<std::uint64_t> keys(nearest.index.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        if (nearest.index[i] != Nearest::none)
            keys[i] = static_cast<std::uint64_t>((nearest.correlation[i] + 2) * steps_per_unit) << index_bits |
                      (index_mask - static_cast<std::uint64_t>(nearest.index[i]));
    }
    return series::uploaded(stream, keys);
}

void read_keys(Stream& stream, const Buffer& buffer, Nearest& nearest) {
    const auto keys = series::downloaded<std::uint64_t>(stream, buffer, 0, nearest.index.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        if (keys[i] == 0) continue;
        nearest.correlation[i] = static_cast<double>(keys[i] >> index_bits) / steps_per_unit - 2;
        nearest.index[i] = static_cast<std::int32_t>(index_mask - (keys[i] & index_mask));
    }
}

class DeviceJoin : public Join {
public:
    DeviceJoin(const Setup& setup, const Target& target, const series::Windows& rows, const series::Windows& columns,
               Neighbours start)
        : setup_(setup),
          target_(target),
          stream_(*target.stream),
          tile_rows_(series::tile_rows_for(target, setup.window, 1U << 15U)),
          rows_(target, rows, tile_rows_),
          columns_(&columns == &rows ? rows_.without_tiles(target, columns) : DeviceWindows(target, columns)),
          neighbours_(std::move(start)),
          row_keys_(keys_of(stream_, neighbours_.of_rows)),
          column_keys_(keys_of(stream_, neighbours_.of_columns)) {
        if (!stream_.device().limits().long_atomics)
            throw DeviceError("this device lacks the 64-bit atomics that a matrix profile needs");
        KernelSource source{
            .workgroup = band_width / 4, .shared_complexes = 2 * (2 * chunk_rows + band_width), .long_atomics = true};
        kernel_ =
            series::series_kernel(target, source.define("CHUNK", chunk_rows), "models/matrix_profile/join.kernel");
    }

    void add(std::span<const std::uint32_t> bands) override {
        const std::size_t most_products = std::min<std::size_t>(1U << 24U, target_.memory_bytes / 128);
        const std::size_t at_once =
            std::max<std::size_t>(1, most_products / band_width / (rows_.restarts.size() + columns_.restarts.size()));
        for (std::size_t first = 0; first < bands.size(); first += at_once)
            launch(bands.subspan(first, std::min(at_once, bands.size() - first)));
        stream_.wait();
    }

    const Neighbours& neighbours() override {
        read_keys(stream_, row_keys_, neighbours_.of_rows);
        read_keys(stream_, column_keys_, neighbours_.of_columns);
        return neighbours_;
    }

private:
    void launch(std::span<const std::uint32_t> bands) {
        std::vector<std::uint32_t> diagonals, opposites;
        for (const std::uint32_t band : bands) {
            diagonals.push_back(static_cast<std::uint32_t>(setup_.diagonal_of(band)));
            opposites.push_back(-diagonals.back());
        }
        const std::size_t tiles = divide_up(rows_.count, tile_rows_);
        stream_.launch(
            kernel_, bands.size() * tiles,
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
             {"diagonals", series::uploaded(stream_, diagonals)},
             {"rows", rows_.count},
             {"columns", columns_.count},
             {"tiles", tiles},
             {"tile_rows", tile_rows_}},
            tile_rows_ * series::iterations_a_row);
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

}  // namespace orrery::matrix_profile
