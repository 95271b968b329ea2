#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compute/base/precision.hpp"

namespace orrery {

enum class ElementType : std::uint8_t { float32, float64, complex64, complex128, int64 };
using Shape = std::vector<std::size_t>;

constexpr bool is_complex(ElementType element) {
    return element == ElementType::complex64 || element == ElementType::complex128;
}

constexpr std::size_t bytes_of(ElementType element) {
    if (element == ElementType::float32) return 4;
    return element == ElementType::complex128 ? 16 : 8;
}

constexpr ElementType real_element(Precision precision) {
    return precision == Precision::float32 ? ElementType::float32 : ElementType::float64;
}

constexpr ElementType complex_element(Precision precision) {
    return precision == Precision::float32 ? ElementType::complex64 : ElementType::complex128;
}

std::size_t count_of(std::span<const std::size_t> shape);

/// An n-dimensional array in host memory, in C order.
struct Array {
    ElementType element = ElementType::float64;
    Shape shape{0};
    Bytes bytes;

    Array() = default;
    Array(ElementType type, Shape extents)
        : element(type), shape(std::move(extents)), bytes(count_of(shape) * bytes_of(type)) {}
    Array(Shape extents, std::span<const double> values);

    [[nodiscard]] std::size_t size() const { return bytes.size() / bytes_of(element); }
    [[nodiscard]] std::complex<double> operator[](std::size_t index) const;
};

/// The same in memory that it does not own.
struct ArrayView {
    ElementType element;
    Shape shape;
    std::span<const std::byte> bytes;

    ArrayView(ElementType type, Shape extents, const void* values)
        : element(type),
          shape(std::move(extents)),
          bytes(static_cast<const std::byte*>(values), count_of(shape) * bytes_of(type)) {}
    // NOLINTNEXTLINE(google-explicit-constructor): as a string converts to its view.
    ArrayView(const Array& array) : element(array.element), shape(array.shape), bytes(array.bytes) {}

    [[nodiscard]] std::size_t size() const { return bytes.size() / bytes_of(element); }
    [[nodiscard]] std::complex<double> operator[](std::size_t index) const;
    [[nodiscard]] Array copy() const;
};

using SharedArray = std::shared_ptr<const ArrayView>;

/// A view that keeps the array alive.
SharedArray shared(Array array);

/// As float64 or complex128.
Array widened(Array array);
Array widened(const ArrayView& array);

/// The real parts, or the imaginary ones.
std::vector<double> to_doubles(const ArrayView& array, bool imaginary = false);

}  // namespace orrery
