#pragma once

#include "models/step_functions/views/stored_run.hpp"

namespace orrery::step_functions {

/// Reads a square or condensed matrix, even an unfinished one. Entries of unfinished tiles are NaN.
class StoredMatrix {
public:
    /// The arguments must outlive this. Throws NoDataYet before the first tile is done.
    StoredMatrix(const StoredRun& run, const Dataset& matrix, const ResultReader& result);

    /// A part of the dataset, in its stored shape.
    [[nodiscard]] Array as_stored(const Slab& slab) const;

    /// Any rows and columns of the square form.
    [[nodiscard]] std::vector<double> entries(const Indices& rows, const Indices& columns) const;

private:
    [[nodiscard]] bool is_condensed() const { return matrix_.shape.size() == 1; }
    [[nodiscard]] bool is_done(std::size_t row, std::size_t column) const;

    /// Calls `take(index in rows, index in columns, entry)` for each of these entries that the file stores.
    void for_each_stored(const Indices& rows, const Indices& columns,
                         const std::function<void(std::size_t, std::size_t, double)>& take) const;

    const StoredRun& run_;
    const Dataset& matrix_;
    const ResultReader& result_;
    std::size_t block_size_;
    std::vector<double> tiles_done_;
};

}  // namespace orrery::step_functions
