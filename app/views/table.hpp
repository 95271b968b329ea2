#pragma once

#include "app/views/layer_source.hpp"

namespace orrery {

/// Presents data of any shape as rows and columns: coordinates first, then values. A short last dimension without a
/// scale gives one column per entry, and complex values give two. All methods throw InputError.
class Table {
public:
    struct Column {
        std::string name, units;
        std::shared_ptr<const std::vector<std::string>> labels;  ///< If set, the cells are indices into it.
        int decimals = 0;                                        ///< For dates: the minimum decimals of the seconds.

        /// Empty for a number that is not a valid index.
        [[nodiscard]] std::string label(double cell) const;
    };

    Table(std::shared_ptr<const Result> result, Layer layer, const Position& position);

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    [[nodiscard]] std::size_t row_count() const { return rows_; }

    /// The cells in row-major order.
    [[nodiscard]] std::vector<double> read(std::size_t first, std::size_t count) const;

    /// The row indices, sorted by this column, with NaN last.
    [[nodiscard]] std::vector<std::size_t> sorted_by(std::size_t column, bool falling) const;

private:
    [[nodiscard]] std::vector<std::string> names_across() const;
    void find_labels_and_dates();
    [[nodiscard]] std::vector<std::vector<double>> read_parts(const Slab& window) const;

    std::shared_ptr<const Result> result_;
    Layer layer_;
    LayerSource source_;
    std::vector<Layer::Part> parts_;
    std::size_t first_row_axis_ = 0, width_ = 1, rows_ = 1;
    std::vector<std::size_t> shown_axes_;
    std::vector<Column> columns_;
    std::vector<std::vector<double>> coordinates_;  ///< For each axis; empty if it is too long to cache.
    std::vector<std::vector<double>> kept_;         ///< For a small table, all values of each part.
};

}  // namespace orrery
