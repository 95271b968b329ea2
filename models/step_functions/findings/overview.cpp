#include "models/step_functions/findings/overview.hpp"

#include <numeric>

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {

std::size_t Overview::cell_size(std::size_t rows, std::size_t columns) {
    constexpr std::size_t most_shown_whole = 2048, most_cells = 512;
    const std::size_t side = std::max(rows, columns);
    return side <= most_shown_whole ? 0 : divide_up(side, most_cells);
}

std::vector<Overview> Overview::all_for(const Setup& setup) {
    if (!setup.stores_matrix() || cell_size(setup.functions.count, setup.columns().count) == 0) return {};
    std::vector<std::size_t> as_given(setup.functions.count);
    std::iota(as_given.begin(), as_given.end(), 0);
    std::vector all{Overview(setup, "overview", as_given)};
    if (const auto by_group = setup.groups().order(); by_group != as_given)
        all.push_back(Overview(setup, "overview_by_group", by_group));
    return all;
}

Overview::Overview(const Setup& setup, std::string name, const std::vector<std::size_t>& order)
    : name_(std::move(name)),
      is_symmetric_(setup.is_symmetric()),
      cell_of_row_(order.size()),
      cell_of_column_(setup.columns().count) {
    const std::size_t size = cell_size(cell_of_row_.size(), cell_of_column_.size());
    shape_ = {divide_up(cell_of_row_.size(), size), divide_up(cell_of_column_.size(), size)};
    for (std::size_t place = 0; place < order.size(); ++place) cell_of_row_[order[place]] = place / size;
    for (std::size_t column = 0; column < cell_of_column_.size(); ++column)
        cell_of_column_[column] = is_symmetric_ ? cell_of_row_[column] : column / size;
}

void Overview::take(const Entries& entries) {
    cells_.resize(count_of(shape_));
    std::map<std::size_t, std::vector<std::size_t>> rows_of_cell;
    for (std::size_t row = entries.rows.first; row < entries.rows.end(); ++row)
        rows_of_cell[cell_of_row_[row]].push_back(row);
    const std::vector<std::pair<std::size_t, std::vector<std::size_t>>> bands(rows_of_cell.begin(), rows_of_cell.end());
    // `publish` adds the transpose, which counts a diagonal tile twice.
    const double weight = is_symmetric_ && entries.rows == entries.columns ? 0.5 : 1;
    const std::size_t columns = entries.columns.count;

    cpu::parallel_for(bands.size(), entries.rows.count * columns, [&](std::size_t begin, std::size_t end, std::size_t) {
        std::vector<double> sums, infinite;
        for (const auto& [band, rows] : std::span(bands).subspan(begin, end - begin)) {
            sums.assign(columns, 0);
            infinite.assign(columns, 0);
            for (const std::size_t row : rows) {
                entries.with_row(row, [&](auto values) {
                    for (std::size_t k = 0; k < columns; ++k)
                        (std::isfinite(values[k]) ? sums[k] += values[k] : ++infinite[k]);
                });
            }
            const auto seen = static_cast<double>(rows.size());
            for (std::size_t k = 0; k < columns; ++k) {
                Cell& cell = cells_[band * shape_[1] + cell_of_column_[entries.columns.first + k]];
                cell = {cell.sum + weight * sums[k], cell.finite + weight * (seen - infinite[k]), cell.seen + seen};
            }
        }
    });
}

void Overview::publish(Sink& sink) const {
    std::vector<double> means(count_of(shape_), NAN);
    for (std::size_t k = 0; k < cells_.size(); ++k) {
        const Cell &own = cells_[k],
                   mirrored = is_symmetric_ ? cells_[k % shape_[1] * shape_[1] + k / shape_[1]] : Cell();
        const double finite = own.finite + mirrored.finite;
        if (own.seen + mirrored.seen > 0) means[k] = finite > 0 ? (own.sum + mirrored.sum) / finite : HUGE_VAL;
    }
    sink.publish(name_, means, shape_[1]);
}

}  // namespace orrery::step_functions
