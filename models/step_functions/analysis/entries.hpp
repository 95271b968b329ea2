#pragma once

#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {

/// A finished block of the matrix, in row-major order. A symmetric matrix supplies both triangles.
struct Entries {
    Span rows, columns;
    Precision precision;
    std::span<const std::byte> bytes;

    /// Calls `visit` with one row, as a span of the run's real type. `row` is an index in the whole matrix.
    template <class Visit>
    void with_row(std::size_t row, Visit visit) const {
        with_real_type(precision, [&]<class T>(T) {
            visit(std::span(reinterpret_cast<const T*>(bytes.data()) + (row - rows.first) * columns.count,
                            columns.count));
        });
    }
};

}  // namespace orrery::step_functions
