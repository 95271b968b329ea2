#include "models/step_functions/views/stored_matrix.hpp"

#include <cstring>

namespace orrery::step_functions {

StoredMatrix::StoredMatrix(const StoredRun& run, const Dataset& matrix, const ResultReader& result)
    : run_(run),
      matrix_(matrix),
      result_(result),
      block_size_(std::max<std::size_t>(static_cast<std::size_t>(all_of(result, "block_size").at(0)), 1)),
      tiles_done_(all_of(result, "tiles_done")) {
    if (std::ranges::count(tiles_done_, 1.0) == 0) throw NoDataYet(matrix.name);
}

bool StoredMatrix::is_done(std::size_t row, std::size_t column) const {
    return tiles_done_.at(row / block_size_ * divide_up(run_.columns, block_size_) + column / block_size_) != 0;
}

Array StoredMatrix::as_stored(const Slab& slab) const {
    Array array = result_.read_as_stored(matrix_.name, slab);
    if (std::ranges::count(tiles_done_, 0.0) == 0) return array;
    const Bytes missing = rounded_to(array.element == ElementType::float32 ? Precision::float32 : Precision::float64,
                                     std::array{double{NAN}});
    for (std::size_t k = 0, row = 0; k < array.size(); ++k) {
        std::size_t column = slab.back().at(k % slab.back().count);
        if (is_condensed()) {
            while (condensed_place(run_.rows, row + 1, row + 2) <= column) ++row;
            column += row + 1 - condensed_place(run_.rows, row, row + 1);
        } else {
            row = slab[0].at(k / slab[1].count);
        }
        if (!is_done(row, column)) std::ranges::copy(missing, &array.bytes[k * missing.size()]);
    }
    return array;
}

void StoredMatrix::for_each_stored(const Indices& rows, const Indices& columns,
                                   const std::function<void(std::size_t, std::size_t, double)>& take) const {
    Indices order = indices_of({0, rows.size()});
    std::ranges::sort(order, {}, [&](std::size_t k) { return rows[k]; });
    const auto [least, most] = std::ranges::minmax(columns);
    const auto place_of = [&](std::size_t row, std::size_t column) {
        return is_condensed() ? condensed_place(run_.rows, row, column) : row * run_.columns + column;
    };

    // Short rows are read several at a time.
    const std::size_t rows_at_once = rows.size() > 1 && run_.columns <= 4096 ? 32 : 1;
    Array part;
    std::size_t start = 0;
    for (const std::size_t k : order) {
        const std::size_t row = rows[k], first = is_condensed() ? std::max(least, row + 1) : least;
        if (first > most) break;
        if (place_of(row, most) >= start + part.size()) {
            const std::size_t last_row = std::min(row + rows_at_once, is_condensed() ? most : run_.rows) - 1;
            const Slice across = last_row > row ? Slice{0, run_.columns} : Slice{first, most + 1 - first};
            start = place_of(row, is_condensed() ? first : across.first);
            part = result_.read_as_stored(matrix_.name, is_condensed()
                                                            ? Slab{{start, place_of(last_row, most) + 1 - start}}
                                                            : Slab{{row, last_row + 1 - row}, across});
        }
        for (std::size_t c = 0; c < columns.size(); ++c) {
            if (columns[c] >= first) take(k, c, part[place_of(row, columns[c]) - start].real());
        }
    }
}

std::vector<double> StoredMatrix::entries(const Indices& rows, const Indices& columns) const {
    std::vector<double> all(rows.size() * columns.size());
    if (all.empty()) return all;
    for_each_stored(rows, columns,
                    [&](std::size_t i, std::size_t j, double entry) { all[i * columns.size() + j] = entry; });
    if (is_condensed())  // NOLINTNEXTLINE(readability-suspicious-call-argument): the other triangle.
        for_each_stored(columns, rows,
                        [&](std::size_t j, std::size_t i, double entry) { all[i * columns.size() + j] = entry; });
    for (std::size_t k = std::ranges::count(tiles_done_, 0.0) > 0 ? 0 : all.size(); k < all.size(); ++k) {
        if (!is_done(rows[k / columns.size()], columns[k % columns.size()])) all[k] = NAN;
    }
    return all;
}

}  // namespace orrery::step_functions
