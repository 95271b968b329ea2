#include "app/study/sweep/padding.hpp"

#include <cmath>
#include <cstring>

#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

void set(Array& array, std::size_t index, std::complex<double> value) {
    const auto store = [&](auto typed) { std::memcpy(&array.bytes[index * sizeof typed], &typed, sizeof typed); };
    switch (array.element) {
    case ElementType::float32: store(static_cast<float>(value.real())); break;
    case ElementType::float64: store(value.real()); break;
    case ElementType::complex64: store(std::complex<float>(value)); break;
    case ElementType::complex128: store(value); break;
    case ElementType::int64: store(static_cast<std::int64_t>(value.real())); break;
    }
}

}  // namespace

ElementType common_element(ElementType first, ElementType second) {
    if (first == second) return first;
    const auto is_single = [](ElementType element) {
        return element == ElementType::float32 || element == ElementType::complex64;
    };
    const Precision precision = is_single(first) && is_single(second) ? Precision::float32 : Precision::float64;
    return is_complex(first) || is_complex(second) ? complex_element(precision) : real_element(precision);
}

Array padding(ElementType element, const Shape& shape) {
    Array array(element, shape);
    const double nothing = element == ElementType::int64 ? -1 : std::nan("");
    for (std::size_t j = 0; j < array.size(); ++j) set(array, j, {nothing, nothing});
    return array;
}

Array padding(const Dataset& dataset) {
    return holds_text(dataset) ? Array(dataset.element, dataset.shape) : padding(dataset.element, dataset.shape);
}

Array padded(const Array& array, Array all) {
    const ElementType element = all.element;
    const Shape shape = all.shape;
    const std::size_t length = array.shape.back(), bytes = bytes_of(element);
    for (std::size_t from = 0; from < array.size(); from += length) {
        std::size_t to = 0;
        for (std::size_t d = shape.size(), rest = from, stride = 1; d-- > 0; rest /= array.shape[d], stride *= shape[d])
            to += rest % array.shape[d] * stride;
        if (element == array.element) {
            std::memcpy(&all.bytes[to * bytes], &array.bytes[from * bytes], length * bytes);
        } else {
            for (std::size_t j = 0; j < length; ++j) set(all, to + j, array[from + j]);
        }
    }
    return all;
}

}  // namespace orrery
