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

}  // namespace orrery::assignment
