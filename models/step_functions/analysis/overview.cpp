#include "models/step_functions/analysis/overview.hpp"

#include <numeric>

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {

std::size_t Overview::cell_size(std::size_t rows, std::size_t columns) {
    constexpr std::size_t max_shown_whole = 2048, max_cells = 512;
    const std::size_t side = std::max(rows, columns);
    return side <= max_shown_whole ? 0 : divide_up(side, max_cells);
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
    : name_(std::move(name)), is_symmetric_(setup.is_symmetric()), cell_of_column_(setup.columns().count) {
    const std::size_t size = cell_size(order.size(), cell_of_column_.size());
    shape_ = {divide_up(order.size(), size), divide_up(cell_of_column_.size(), size)};
    rows_of_cell_.resize(shape_[0]);
    for (std::size_t place = 0; place < order.size(); ++place) rows_of_cell_[place / size].push_back(order[place]);
    for (auto& rows : rows_of_cell_) std::ranges::sort(rows);
    for (std::size_t place = 0; place < cell_of_column_.size(); ++place)
        cell_of_column_[is_symmetric_ ? order[place] : place] = place / size;
}

void Overview::take_band(const Entries& entries, std::size_t band, std::vector<double>& sums,
                         std::vector<double>& infinite) {
    const std::span rows(std::ranges::lower_bound(rows_of_cell_[band], entries.rows.first),
                         std::ranges::lower_bound(rows_of_cell_[band], entries.rows.end()));
    if (rows.empty()) return;
    const std::size_t columns = entries.columns.count;
    sums.assign(columns, 0);
    infinite.assign(columns, 0);
    for (const std::size_t row : rows) {
        entries.with_row(row, [&](auto values) {
            for (std::size_t k = 0; k < columns; ++k) (std::isfinite(values[k]) ? sums[k] += values[k] : ++infinite[k]);
        });
    }
    // `publish` adds the transpose, which counts a diagonal tile twice.
    const double weight = is_symmetric_ && entries.rows == entries.columns ? 0.5 : 1;
    const auto seen = static_cast<double>(rows.size());
    for (std::size_t k = 0; k < columns; ++k) {
        Cell& cell = cells_[band * shape_[1] + cell_of_column_[entries.columns.first + k]];
        cell = {cell.sum + weight * sums[k], cell.finite + weight * (seen - infinite[k]), cell.seen + seen};
    }
}

void Overview::take(std::span<const Entries> batch) {
    cells_.resize(count_of(shape_));
    std::size_t size = 0;
    for (const Entries& entries : batch) size += entries.rows.count * entries.columns.count;
    cpu::parallel_for(shape_[0], 4 * size, [&](std::size_t begin, std::size_t end, std::size_t) {
        std::vector<double> sums, infinite;
        for (std::size_t band = begin; band < end; ++band) {
            for (const Entries& entries : batch) take_band(entries, band, sums, infinite);
        }
    });
}

void Overview::publish(Sink& sink) const {
    std::vector<double> means(count_of(shape_), NAN);
    cpu::parallel_for(cells_.size(), 4 * cells_.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t k = begin; k < end; ++k) {
            const Cell &own = cells_[k],
                       mirrored = is_symmetric_ ? cells_[k % shape_[1] * shape_[1] + k / shape_[1]] : Cell();
            const double finite = own.finite + mirrored.finite;
            if (own.seen + mirrored.seen > 0) means[k] = finite > 0 ? (own.sum + mirrored.sum) / finite : HUGE_VAL;
        }
    });
    sink.publish(name_, means, shape_[1]);
}

}  // namespace orrery::step_functions
