#include "models/assignment/pairs/row_scan.hpp"

#include "compute/cpu/simd/lanes.hpp"

namespace orrery::assignment::ORRERY_ISA {

void scan_row(const double* costs, const std::uint32_t* columns, const double* prices, std::size_t count,
              double* values, double* least) {
    using Vector = cpu::ORRERY_ISA::Vec<double>;
    constexpr std::size_t width = sizeof(Vector) / sizeof(double);
    const auto load = [](const double* from) {
        Vector vector;
        __builtin_memcpy(&vector, from, sizeof vector);
        return vector;
    };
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
}

}  // namespace orrery::assignment::ORRERY_ISA
