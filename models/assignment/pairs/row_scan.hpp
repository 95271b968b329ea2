#pragma once

#include <cstddef>
#include <cstdint>

namespace orrery::assignment {

constexpr std::size_t scan_lanes = 64;

/// values[k] = costs[k] + prices[columns[k]], where null `columns` are 0, 1, 2, …; and least[lane] is the least value
/// of the k with k % scan_lanes = lane. `simd/row_scan.cpp` has it for each instruction set.
using RowScan = void (*)(const double* costs, const std::uint32_t* columns, const double* prices, std::size_t count,
                         double* values, double* least);

}  // namespace orrery::assignment
