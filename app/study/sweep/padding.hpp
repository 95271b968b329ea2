#pragma once

#include "models/sink.hpp"

/// Padding arrays of different shapes and types to a common one.
namespace orrery {

/// The narrowest element type that holds the values of both.
ElementType common_element(ElementType first, ElementType second);

/// Filled with NaN, or with -1 for integers.
Array padding(ElementType element, const Shape& shape);

/// The same, but empty strings for a text dataset.
Array padding(const Dataset& dataset);

/// Copies `array` into the leading corner of `all`, which is at least as large in every dimension.
Array padded(const Array& array, Array all);

}  // namespace orrery
