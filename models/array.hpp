#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/base/precision.hpp"

namespace orrery {

enum class Element : std::uint8_t { float32, float64, complex64, complex128, int64 };
using Shape = std::vector<std::size_t>;

constexpr bool is_complex(Element element) {
    return element == Element::complex64 || element == Element::complex128;
}

constexpr std::size_t bytes_of(Element element) {
    if (element == Element::float32) return 4;
    return element == Element::complex128 ? 16 : 8;
}

constexpr Element real_element(Precision precision) {
    return precision == Precision::float32 ? Element::float32 : Element::float64;
}

constexpr Element complex_element(Precision precision) {
    return precision == Precision::float32 ? Element::complex64 : Element::complex128;
}

std::size_t count_of(std::span<const std::size_t> shape);

/// Numbers on the host, in C order.
struct Array {
    Element element = Element::float64;
    Shape shape{0};
    Bytes bytes;

    Array() = default;
    Array(Element type, Shape extents)
        : element(type), shape(std::move(extents)), bytes(count_of(shape) * bytes_of(type)) {}
    Array(Shape extents, std::span<const double> values);

    [[nodiscard]] std::size_t size() const { return bytes.size() / bytes_of(element); }
    [[nodiscard]] std::complex<double> operator[](std::size_t index) const;
};

/// As float64 or complex128.
Array widened(Array array);

/// The real parts, or the imaginary ones.
std::vector<double> plane_of(const Array& array, bool imaginary = false);

}  // namespace orrery
