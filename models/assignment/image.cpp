#include <cmath>

#include "models/assignment/setup.hpp"

namespace orrery::assignment {
namespace {

/// The entries of a sparse table in each cell, or NaN for none.
std::vector<double> density_of(const CostTable& table, const ImageLayout& layout) {
    std::vector<double> cells(layout.rows * layout.columns);
    const std::size_t width = table.shape.size() - 1;
    const auto step = static_cast<Index>(layout.column_step);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        double* line = &cells[row / layout.row_step * layout.columns];
        for (std::size_t entry = table.starts[row]; entry < table.starts[row + 1]; ++entry)
            ++line[table.indices[entry * width] / step];
    }
    for (double& cell : cells) cell = cell > 0 ? cell : NAN;
    return cells;
}

}  // namespace

ImageLayout::ImageLayout(const Setup& setup)
    : problems(setup.problems),
      row_step(std::max<std::size_t>(divide_up<std::size_t>(setup.shape[0], 512), 1)),
      column_step(std::max<std::size_t>(divide_up<std::size_t>(setup.shape[1], 512), 1)),
      rows(divide_up(setup.shape[0], row_step)),
      columns(divide_up(setup.shape[1], column_step)),
      shows_density(setup.is_sparse() && row_step * column_step > 1) {
    problems = std::min(problems, (std::size_t{1} << 22U) / std::max<std::size_t>(rows * columns, 1));
}

std::vector<double> image_of(const CostTable& table, const ImageLayout& layout, double sign) {
    if (layout.shows_density) return density_of(table, layout);
    std::vector<double> cells(layout.rows * layout.columns, NAN);
    if (table.is_dense() && table.shape.size() == 2) {  // A large one is only sampled.
        for (std::size_t row = 0; row < layout.rows; ++row) {
            const double* costs = table.costs() + table.first(row * layout.row_step);
            for (std::size_t column = 0; column < layout.columns; ++column)
                cells[row * layout.columns + column] = sign * costs[column * layout.column_step];
        }
        return cells;
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
        double* line = &cells[row / layout.row_step * layout.columns];
        for (std::size_t entry = table.first(row), end = table.first(row + 1); entry < end; ++entry) {
            double& cell = line[table.index(entry, 1) / static_cast<Index>(layout.column_step)];
            if (!(sign * cell <= table.costs()[entry])) cell = sign * table.costs()[entry];
        }
    }
    return cells;
}

}  // namespace orrery::assignment
