#pragma once

#include <algorithm>
#include <iterator>

namespace orrery {

/// For long ranges. GCC 12's `std::ranges::copy` moves one element at a time, even one byte, where this calls
/// `memmove`.
template <class Range, class Output>
void bulk_copy(const Range& from, Output to) {
    std::copy(std::begin(from), std::end(from), to);  // NOLINT(modernize-use-ranges)
}

}  // namespace orrery
