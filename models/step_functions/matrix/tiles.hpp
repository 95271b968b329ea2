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

/// The most entries in a batch of tiles, unless a single tile has more.
constexpr std::size_t entries_per_batch = std::size_t{1} << 20U;

/// The index of the entry i < j in the condensed matrix of n functions.
constexpr std::size_t condensed_place(std::size_t n, std::size_t i, std::size_t j) {
    return i * (2 * n - i - 1) / 2 + (j - i - 1);
}

}  // namespace orrery::step_functions
