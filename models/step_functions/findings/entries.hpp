#pragma once

#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {

/// A finished part of the matrix, row after row. A symmetric matrix comes as both its triangles.
struct Entries {
    Span rows, columns;
    Precision precision;
    std::span<const std::byte> bytes;

    /// Calls `visit` with a span of the precision's own type. `row` counts from the matrix's first.
    template <class Visit>
    void with_row(std::size_t row, Visit visit) const {
        with_real_type(precision, [&]<class T>(T) {
            visit(std::span(reinterpret_cast<const T*>(bytes.data()) + (row - rows.first) * columns.count,
                            columns.count));
        });
    }
};

}  // namespace orrery::step_functions
