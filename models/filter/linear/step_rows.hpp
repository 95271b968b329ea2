#pragma once

#include "models/filter/linear/smoother.hpp"

namespace orrery::filter {

/// Turns the steps of a linear filter into the rows of its per-step datasets, and into the totals of each step.
class StepRows {
public:
    /// It refers to its arguments.
    StepRows(const Setup& setup, const Columns& columns, const DenseProducts& product);

    /// `totals` are those of the first of these steps, in the columns of `Columns::totals`.
    void add_filtered(std::size_t trajectory, const SharedSteps& steps, double* totals);

    /// A whole trajectory. `totals` are those of step 0.
    void add_smoothed(std::size_t trajectory, const LinearSmoother& smoother, double* totals);

    /// The rows so far of the dataset that has this field of `Columns::record`.
    [[nodiscard]] std::span<const double> rows_of(Field field) const;
    [[nodiscard]] std::size_t count() const { return count_; }
    void clear();

private:
    struct Buffer {
        std::vector<double> values;
        std::size_t used = 0;
    };

    /// Adds rows to a field's dataset, which `fill(rows)` sets. Does nothing if the field is empty.
    template <class Fill>
    void add(Field field, std::size_t count, Fill fill);

    /// Rows that lie `stride` apart, or with 0 one row for all. They are NaN if `rows` is null.
    void add_copies(Field field, std::size_t count, const double* rows, std::size_t stride);

    /// `means` is null if the estimate is not finite.
    void add_estimate(const EstimateColumns& fields, std::size_t trajectory, Range steps, const double* means,
                      const double* deviations, const DenseMatrix& covariance, double* totals);
    void add_data(std::size_t trajectory, Range steps);
    void add_nees(std::size_t trajectory, const SharedSteps& steps, double* totals);

    const Setup& setup_;
    const Columns& columns_;
    const DenseProducts& product_;
    std::vector<std::size_t> plane_;
    estimation::StepFunctions sensor_position_;
    std::size_t count_ = 0;
    std::vector<Buffer> buffers_;
    std::vector<std::size_t> buffer_of_column_;
};

}  // namespace orrery::filter
