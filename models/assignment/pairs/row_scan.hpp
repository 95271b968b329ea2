#pragma once

#include <cstddef>
#include <cstdint>

namespace orrery::assignment {

constexpr std::size_t scan_lanes = 64;

/// Sets values[k] = costs[k] + prices[columns[k]], where null `columns` means 0, 1, 2, …. Sets least[lane] to the
/// minimum over k % scan_lanes = lane, and returns the one of those that is number `rank` in increasing order, from 0.
/// Defined in `simd/row_scan.cpp` for each instruction set.
using RowScan = double (*)(const double* costs, const std::uint32_t* columns, const double* prices, std::size_t count,
                           std::size_t rank, double* values, double* least);

/// What a search for a shortest path knows of each of `count` columns.
struct SearchFront {
    double* distances;  ///< Infinite once the column is settled.
    double* from;       ///< The number of the row that gives it that distance.
    double* prices;     ///< Infinite once it is settled.
    double* if_taken;   ///< 0 while it has no partner, and then infinite.
    std::size_t count;
};

struct NearestColumn {
    std::size_t column;  ///< `count` if all are infinitely far.
    double distance;
};

/// The loops over a row of a dense table, from the same file.
struct DenseLoops {
    static constexpr std::size_t least_columns = 8;  ///< The widest vector.

    /// Raises each price to at least minus the cost.
    void (*raise_prices)(const double* costs, double* prices, std::size_t count);

    /// Offers each column the distance `start` + cost + price. The first row of a search sets them all. Of the nearest
    /// columns it returns the first free one, or else the first.
    NearestColumn (*relax)(const double* costs, double start, std::size_t row, bool is_first, const SearchFront& front);

    /// What `relax` returns for a first row, without changing the front.
    NearestColumn (*nearest)(const double* costs, const SearchFront& front);

    /// The least sum of a cost and a price.
    double (*least_value)(const double* costs, const double* prices, std::size_t count);
};

/// Those of this processor's instruction set.
const DenseLoops& chosen_dense_loops();

}  // namespace orrery::assignment
