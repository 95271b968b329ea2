#pragma once

#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {

/// Consecutive functions.
struct Span {
    std::size_t first = 0, count = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }

    /// Splits the span into parts of at most `size`.
    [[nodiscard]] std::vector<Span> cut(std::size_t size) const;
    auto operator<=>(const Span&) const = default;
};

/// For a symmetric matrix, only the tiles on and above the diagonal are computed.
struct Tile {
    Span rows, columns;
    bool on_diagonal;
    double steps;

    [[nodiscard]] std::size_t size() const { return rows.count * columns.count; }
};

/// The most expensive tiles come first, so that devices that share the queue finish together.
std::vector<Tile> tile_queue(const Setup& setup);

/// Row-major, in the run's precision. In a diagonal tile the entries below the diagonal are undefined.
struct TileSums {
    Tile tile;
    std::span<std::byte> sums, peaks;
};

struct NearEntry {
    std::uint32_t row, column;
    double distance;
};

/// Consecutive tiles of the queue, as an engine passes them on.
struct TileBatch {
    enum class Form : std::uint8_t {
        sums,     ///< For `Scaling::finish_row`.
        entries,  ///< The sums are finished already, and there are no peaks.
        nearest,  ///< There are no sums, only `nearest`.
    };

    Form form = Form::sums;
    std::vector<TileSums> tiles;
    std::vector<NearEntry> nearest;  ///< At least the entries of these tiles that are among a row's nearest.
};

/// For the tables that kernels read.
constexpr std::uint32_t word(std::size_t number) {
    return static_cast<std::uint32_t>(number);
}

/// The most entries in a batch of tiles, unless a single tile has more.
constexpr std::size_t entries_per_batch = std::size_t{1} << 20U;

/// The index of the entry i < j in the condensed matrix of n functions.
constexpr std::size_t condensed_place(std::size_t n, std::size_t i, std::size_t j) {
    return i * (2 * n - i - 1) / 2 + (j - i - 1);
}

}  // namespace orrery::step_functions
