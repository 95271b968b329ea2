#pragma once

#include "models/array.hpp"

/// Arrays of different shapes and types, made to lie side by side.
namespace orrery {

/// The least that holds the values of both.
Element common_element(Element first, Element second);

/// NaN throughout, or -1 for integers.
Array padding(Element element, const Shape& shape);

/// `array` in the first corner of such padding, which is no smaller in any dimension.
Array padded(const Array& array, Element element, const Shape& shape);

}  // namespace orrery
