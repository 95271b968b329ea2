#pragma once

#include "models/step_functions/analysis/entries.hpp"

namespace orrery::step_functions {

/// A reduced image of a large matrix: the means of square cells, accumulated as tiles arrive.
class Overview {
public:
    /// The number of functions along a side of a cell; 0 if the matrix needs no overview.
    static std::size_t cell_size(std::size_t rows, std::size_t columns);

    /// No overview, one in the order of the functions, or also one sorted by group if that order differs.
    static std::vector<Overview> all_for(const Setup& setup);

    [[nodiscard]] Dataset dataset() const { return {name_, ElementType::float64, shape_}; }

    /// For a symmetric matrix, pass one triangle, with complete diagonal tiles.
    void take(std::span<const Entries> batch);
    void visit(Archive& state) { state(cells_); }

    /// A cell is NaN until it has an entry, and infinite if none of its entries is finite.
    void publish(Sink& sink) const;

private:
    struct Cell {
        double sum = 0, finite = 0, seen = 0;
    };

    /// `order` permutes the rows, and for a symmetric matrix also the columns.
    Overview(const Setup& setup, std::string name, const std::vector<std::size_t>& order);

    /// Adds the rows that fall into one row of cells.
    void take_band(const Entries& entries, std::size_t band, std::vector<double>& sums, std::vector<double>& infinite);

    std::string name_;
    bool is_symmetric_;
    Shape shape_;
    std::vector<std::vector<std::size_t>> rows_of_cell_;  ///< In increasing order.
    std::vector<std::size_t> cell_of_column_;
    std::vector<Cell> cells_;
};

}  // namespace orrery::step_functions
