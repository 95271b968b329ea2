#pragma once

#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {

/// Consecutive functions.
struct Span {
    std::size_t first = 0, count = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }

    /// Itself, in parts of at most `size`.
    [[nodiscard]] std::vector<Span> cut(std::size_t size) const;
    auto operator<=>(const Span&) const = default;
};

/// Of a symmetric matrix only those on and above the diagonal are computed.
struct Tile {
    Span rows, columns;
    bool on_diagonal;
    double steps;

    [[nodiscard]] std::size_t size() const { return rows.count * columns.count; }
};

/// The dearest first, so that devices that share them finish together.
std::vector<Tile> tile_queue(const Setup& setup);

/// Row after row, in the run's precision. Below the diagonal of a tile that lies on it they mean nothing.
struct TileSums {
    Tile tile;
    std::span<std::byte> sums, peaks;
};

/// Tiles are handled in batches of up to so many entries, unless one alone has more.
constexpr std::size_t entries_a_batch = std::size_t{1} << 20U;

/// The place of the entry i < j in the condensed matrix of n functions.
constexpr std::size_t condensed_place(std::size_t n, std::size_t i, std::size_t j) {
    return i * (2 * n - i - 1) / 2 + (j - i - 1);
}

}  // namespace orrery::step_functions
