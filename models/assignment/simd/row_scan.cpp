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

Vector lesser(Vector a, Vector b) {
    return b < a ? b : a;
}

/// The least distance in each lane, and the start of the first block that has it.
struct Lowest {
    Vector distance = Vector{} + __builtin_inf(), block{};

    void offer(Vector distances, std::size_t start) {
        const auto is_lower = distances < distance;
        block = is_lower ? Vector{} + static_cast<double>(static_cast<std::int64_t>(start)) : block;
        distance = is_lower ? distances : distance;
    }

    [[nodiscard]] NearestColumn nearest() const {
        const double least = least_lane(distance);
        return {static_cast<std::size_t>(least_lane(distance == least ? block : Vector{} + 0x1p52)), least};
    }
};

/// Calls `visit` with the places of four vectors at a time. The last vectors may overlap those before.
template <class Visit>
void for_each_block(std::size_t count, Visit visit) {
    std::size_t k = 0;
    for (; k + 4 * width <= count; k += 4 * width) visit(k, k + width, k + 2 * width, k + 3 * width);
    const auto inside = [=](std::size_t place) { return place + width <= count ? place : count - width; };
    if (k < count) visit(inside(k), inside(k + width), inside(k + 2 * width), count - width);
}

/// `distances(k)` gives a vector from column k on, and `distance(k)` afterwards one of them.
template <class Distances, class Distance>
NearestColumn nearest_of(const SearchFront& front, Distances distances, Distance distance) {
    const double* const if_taken = front.if_taken;
    Lowest of_all, of_free;
    for_each_block(front.count, [&](std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
        const Vector a = distances(i), b = distances(j), c = distances(k), d = distances(l);
        of_all.offer(lesser(lesser(a, b), lesser(c, d)), i);
        of_free.offer(lesser(lesser(a + load(if_taken + i), b + load(if_taken + j)),
                             lesser(c + load(if_taken + k), d + load(if_taken + l))),
                      i);
    });
    const NearestColumn any = of_all.nearest(), free = of_free.nearest();
    if (!(any.distance < __builtin_inf())) return {front.count, any.distance};
    const bool is_free = free.distance == any.distance;
    std::size_t column = is_free ? free.column : any.column;
    while (distance(column) != any.distance || (is_free && if_taken[column] != 0)) ++column;
    return {column, any.distance};
}

template <bool is_first>
NearestColumn relax_row(const double* costs, double start, double row, const SearchFront& front) {
    const auto relax_from = [=, distances = front.distances, from = front.from, prices = front.prices](std::size_t k) {
        Vector distance = start + (load(costs + k) + load(prices + k)), origin = Vector{} + row;
        if constexpr (!is_first) {
            origin = distance < load(distances + k) ? origin : load(from + k);
            distance = lesser(load(distances + k), distance);
        }
        store(distances + k, distance);
        store(from + k, origin);
        return distance;
    };
    return nearest_of(front, relax_from, [&](std::size_t k) { return front.distances[k]; });
}

NearestColumn relax(const double* costs, double start, std::size_t row, bool is_first, const SearchFront& front) {
    return (is_first ? relax_row<true> : relax_row<false>)(costs, start, static_cast<double>(row), front);
}

NearestColumn nearest(const double* costs, const SearchFront& front) {
    const double* const prices = front.prices;
    return nearest_of(
        front, [=](std::size_t k) { return load(costs + k) + load(prices + k); },
        [=](std::size_t k) { return costs[k] + prices[k]; });
}

double least_value(const double* costs, const double* prices, std::size_t count) {
    Vector least = Vector{} + __builtin_inf();
    const auto value = [=](std::size_t k) { return load(costs + k) + load(prices + k); };
    for_each_block(count, [&](std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
        least = lesser(least, lesser(lesser(value(i), value(j)), lesser(value(k), value(l))));
    });
    return least_lane(least);
}

}  // namespace

const DenseLoops& dense_loops() {
    static constexpr DenseLoops loops{raise_prices, relax, nearest, least_value};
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
        const Vector value = load(costs + k) + price, before = load(least + k % scan_lanes);
        store(values + k, value);
        store(least + k % scan_lanes, lesser(before, value));
    }
    for (; k < count; ++k) {
        values[k] = costs[k] + prices[columns == nullptr ? k : columns[k]];
        if (values[k] < least[k % scan_lanes]) least[k % scan_lanes] = values[k];
    }
    return ranked(least, rank);
}

}  // namespace orrery::assignment::ORRERY_ISA
