#pragma once

#include "models/step_functions/findings/entries.hpp"

namespace orrery::step_functions {

/// A matrix that is larger than a screen, as the means of square cells, gathered as tiles arrive.
class Overview {
public:
    /// The functions along a side of a cell; 0 for a matrix that needs no overview.
    static std::size_t cell_size(std::size_t rows, std::size_t columns);

    /// None, one in the order of the functions, or also one in the order of their groups if that is another.
    static std::vector<Overview> all_for(const Setup& setup);

    [[nodiscard]] Dataset dataset() const { return {name_, ElementType::float64, shape_}; }

    /// Of a symmetric matrix it takes one triangle, with the diagonal tiles whole.
    void take(std::span<const Entries> batch);
    void save(Checkpoint& checkpoint) const { checkpoint.put(name_, cells_); }
    void restore(const Checkpoint& checkpoint) { cells_ = checkpoint.get<Cell>(name_); }

    /// A cell is NaN until it has an entry, and infinite if it has no finite one.
    void publish(Sink& sink) const;

private:
    struct Cell {
        double sum = 0, finite = 0, seen = 0;
    };

    /// `order` lists the rows, and of a symmetric matrix the columns too.
    Overview(const Setup& setup, std::string name, const std::vector<std::size_t>& order);

    /// Adds those of the rows that lie in one row of cells.
    void take_band(const Entries& entries, std::size_t band, std::vector<double>& sums, std::vector<double>& infinite);

    std::string name_;
    bool is_symmetric_;
    Shape shape_;
    std::vector<std::vector<std::size_t>> rows_of_cell_;  ///< Rising.
    std::vector<std::size_t> cell_of_column_;
    std::vector<Cell> cells_;
};

}  // namespace orrery::step_functions
