#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace orrery {

enum class Precision : std::uint8_t { float32, float64 };

using Bytes = std::vector<std::byte>;

constexpr std::size_t real_bytes(Precision precision) {
    return precision == Precision::float32 ? 4 : 8;
}

constexpr double epsilon(Precision precision) {
    return precision == Precision::float32 ? 0x1p-23 : 0x1p-52;
}

constexpr std::string_view name_of(Precision precision) {
    return precision == Precision::float32 ? "float32" : "float64";
}

/// Calls `work` with a zero of the precision's own type.
template <class Work>
decltype(auto) with_real_type(Precision precision, Work work) {
    return precision == Precision::float32 ? work(0.0F) : work(0.0);
}

Bytes rounded_to(Precision precision, std::span<const double> values);
std::vector<double> widened_from(Precision precision, std::span<const std::byte> values);

template <class T>
constexpr T divide_up(T amount, T unit) {
    return (amount + unit - 1) / unit;
}

template <class T>
constexpr T round_up(T amount, T unit) {
    return divide_up(amount, unit) * unit;
}

}  // namespace orrery
