#include "models/data/array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "compute/base/copy.hpp"

namespace orrery {
namespace {

std::complex<double> element_at(ElementType element, std::span<const std::byte> bytes, std::size_t index) {
    const auto as = [&]<class T>(T) {
        if (index >= bytes.size() / sizeof(T)) throw std::out_of_range("an index is past the end of an array");
        return reinterpret_cast<const T*>(bytes.data())[index];
    };
    switch (element) {
    case ElementType::float32: return as(0.0F);
    case ElementType::float64: return as(0.0);
    case ElementType::complex64: return as(std::complex<float>());
    case ElementType::complex128: return as(std::complex<double>());
    default: return static_cast<double>(as(std::int64_t{}));
    }
}

}  // namespace

std::size_t count_of(std::span<const std::size_t> shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Array::Array(Shape extents, std::span<const double> values)
    : shape(std::move(extents)), bytes(rounded_to(Precision::float64, values)) {}

std::complex<double> Array::operator[](std::size_t index) const {
    return element_at(element, bytes, index);
}

std::complex<double> ArrayView::operator[](std::size_t index) const {
    return element_at(element, bytes, index);
}

Array ArrayView::copy() const {
    Array array;
    array.element = element;
    array.shape = shape;
    array.bytes.assign(bytes.begin(), bytes.end());
    return array;
}

SharedArray shared(Array array) {
    struct Owner {
        explicit Owner(Array given) : values(std::move(given)) {}

        Array values;
        ArrayView view{values};
    };
    const auto owner = std::make_shared<const Owner>(std::move(array));
    return {owner, &owner->view};
}

Array widened(Array array) {
    if (array.element == ElementType::float64 || array.element == ElementType::complex128) return array;
    return widened(ArrayView(array));
}

Array widened(const ArrayView& array) {
    if (array.element == ElementType::float64 || array.element == ElementType::complex128) return array.copy();
    if (array.element == ElementType::int64) return {array.shape, to_doubles(array)};
    Array wide(is_complex(array.element) ? ElementType::complex128 : ElementType::float64, array.shape);
    std::copy_n(reinterpret_cast<const float*>(array.bytes.data()), array.bytes.size() / sizeof(float),
                reinterpret_cast<double*>(wide.bytes.data()));
    return wide;
}

std::vector<double> to_doubles(const ArrayView& array, bool imaginary) {
    std::vector<double> plane(array.size());
    if (array.element == ElementType::float64 && !imaginary) {
        bulk_copy(array.bytes, std::as_writable_bytes(std::span(plane)).begin());
    } else if (array.element == ElementType::complex128) {
        const auto* const parts = reinterpret_cast<const double*>(array.bytes.data());
        for (std::size_t j = 0, from = imaginary ? 1 : 0; j < plane.size(); ++j, from += 2) plane[j] = parts[from];
    } else {
        for (std::size_t j = 0; j < plane.size(); ++j) plane[j] = imaginary ? array[j].imag() : array[j].real();
    }
    return plane;
}

}  // namespace orrery
