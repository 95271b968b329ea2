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

double least_lane(Vector vector) {
    double least = vector[0];
    for (std::size_t lane = 1; lane < width; ++lane) least = vector[lane] < least ? vector[lane] : least;
    return least;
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
    return least_lane(found);
}

void store(double* to, Vector vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
}

void raise_prices(const double* costs, double* prices, std::size_t count) {
    std::size_t k = 0;
    for (; k + width <= count; k += width) {
        const Vector wanted = -load(costs + k), price = load(prices + k);
        store(prices + k, wanted > price ? wanted : price);
    }
    for (; k < count; ++k) prices[k] = -costs[k] > prices[k] ? -costs[k] : prices[k];
}

/// The least distance in each lane, and the first column that has it.
struct Lowest {
    Vector distance = Vector{} + __builtin_inf(), column{};

    void offer(Vector distances, Vector columns) {
        const auto is_lower = distances < distance;
        column = is_lower ? columns : column;
        distance = is_lower ? distances : distance;
    }

    [[nodiscard]] NearestColumn nearest() const {
        const double least = least_lane(distance);
        return {static_cast<std::size_t>(least_lane(distance == least ? column : Vector{} + 0x1p52)), least};
    }
};

template <bool is_first>
NearestColumn relax_row(const double* costs, double start, double row, const SearchFront& front) {
    const auto [distances, from, prices, if_taken, count] = front;
    Lowest of_all, of_free;
    Vector lanes;
    for (std::size_t lane = 0; lane < width; ++lane) lanes[lane] = static_cast<double>(lane);
    Vector columns = lanes;
    // The last vector may overlap the one before, which changes nothing.
    for (std::size_t next = 0; next < count; next += width, columns += static_cast<double>(width)) {
        const std::size_t k = next + width <= count ? next : count - width;
        if (k != next) columns = lanes + static_cast<double>(k);
        Vector distance = start + (load(costs + k) + load(prices + k)), origin = Vector{} + row;
        if constexpr (!is_first) {
            const auto is_nearer = distance < load(distances + k);
            origin = is_nearer ? origin : load(from + k);
            distance = is_nearer ? distance : load(distances + k);
        }
        store(distances + k, distance);
        store(from + k, origin);
        of_all.offer(distance, columns);
        of_free.offer(distance + load(if_taken + k), columns);
    }
    const NearestColumn any = of_all.nearest(), free = of_free.nearest();
    if (!(any.distance < __builtin_inf())) return {count, any.distance};
    return free.distance == any.distance ? free : any;
}

NearestColumn relax(const double* costs, double start, std::size_t row, bool is_first, const SearchFront& front) {
    return (is_first ? relax_row<true> : relax_row<false>)(costs, start, static_cast<double>(row), front);
}

}  // namespace

const DenseLoops& dense_loops() {
    static constexpr DenseLoops loops{raise_prices, relax};
    return loops;
}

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
