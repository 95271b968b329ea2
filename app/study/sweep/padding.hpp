#pragma once

#include "models/sink.hpp"

/// Arrays of different shapes and types, made to lie side by side.
namespace orrery {

/// The least that holds the values of both.
ElementType common_element(ElementType first, ElementType second);

/// NaN throughout, or -1 for integers.
Array padding(ElementType element, const Shape& shape);

/// The same, but empty strings for a dataset of words.
Array padding(const Dataset& dataset);

/// `array` in the first corner of such padding, which is no smaller in any dimension.
Array padded(const Array& array, Array all);

}  // namespace orrery
