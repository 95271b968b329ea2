#include "models/array.hpp"

#include <functional>
#include <numeric>

namespace orrery {

std::size_t count_of(std::span<const std::size_t> shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Array::Array(Shape extents, std::span<const double> values)
    : shape(std::move(extents)), bytes(rounded_to(Precision::float64, values)) {}

std::complex<double> Array::operator[](std::size_t index) const {
    const auto as = [&]<class T>(T) { return reinterpret_cast<const T*>(bytes.data())[index]; };
    switch (element) {
    case Element::float32: return as(0.0F);
    case Element::float64: return as(0.0);
    case Element::complex64: return as(std::complex<float>());
    case Element::complex128: return as(std::complex<double>());
    default: return static_cast<double>(as(std::int64_t{}));
    }
}

}  // namespace orrery
