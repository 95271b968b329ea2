#include "models/assignment/pairs/row_scan.hpp"

#include "compute/cpu/simd/lanes.hpp"

namespace orrery::assignment::ORRERY_ISA {
namespace {

using Vector = cpu::ORRERY_ISA::Vec<double>;
constexpr std::size_t width = sizeof(Vector) / sizeof(double);

Vector load(const double* from) {
    Vector vector;
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
}

/// The least of the numbers that are at least as large as `rank` others. Counting takes no branch, and so beats
/// selection.
double ranked(const double* numbers, std::size_t rank) {
    constexpr std::size_t vectors = scan_lanes / width;
    const Vector none = Vector{} + __builtin_inf();
    Vector found = none;
    for (std::size_t k = 0; k < vectors; k += 2) {
        const Vector first = load(numbers + k * width), second = load(numbers + (k + 1) * width);
        decltype(first < second) up_to_first{}, up_to_second{};
        for (std::size_t j = 0; j < scan_lanes && rank > 0; ++j) {
            up_to_first = numbers[j] <= first ? up_to_first + 1 : up_to_first;
            up_to_second = numbers[j] <= second ? up_to_second + 1 : up_to_second;
        }
        const auto needed = static_cast<std::int64_t>(rank > 0 ? rank + 1 : 0);
        found = (up_to_first >= needed) & (first < found) ? first : found;
        found = (up_to_second >= needed) & (second < found) ? second : found;
    }
    double lowest = found[0];
    for (std::size_t lane = 1; lane < width; ++lane) lowest = found[lane] < lowest ? found[lane] : lowest;
    return lowest;
}

}  // namespace

double scan_row(const double* costs, const std::uint32_t* columns, const double* prices, std::size_t count,
                std::size_t rank, double* values, double* least) {
    for (std::size_t lane = 0; lane < scan_lanes; ++lane) least[lane] = __builtin_inf();
    std::size_t k = 0;
    for (; k + width <= count; k += width) {
        Vector price{};
        if (columns == nullptr) {
            price = load(prices + k);
        } else {
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < width; ++lane) price[lane] = prices[columns[k + lane]];
        }
        const Vector value = load(costs + k) + price, before = load(least + k % scan_lanes),
                     lesser = value < before ? value : before;
        __builtin_memcpy(values + k, &value, sizeof value);
        __builtin_memcpy(least + k % scan_lanes, &lesser, sizeof lesser);
    }
    for (; k < count; ++k) {
        values[k] = costs[k] + prices[columns == nullptr ? k : columns[k]];
        if (values[k] < least[k % scan_lanes]) least[k % scan_lanes] = values[k];
    }
    return ranked(least, rank);
}

}  // namespace orrery::assignment::ORRERY_ISA
