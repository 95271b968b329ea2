#include "models/filter/linear/step_rows.hpp"

#include <cfloat>
#include <cmath>

#include "models/filter/linear/eigen_view.hpp"

namespace orrery::filter {

StepRows::StepRows(const Setup& setup, const Columns& columns, const DenseProducts& product)
    : setup_(setup),
      columns_(columns),
      product_(product),
      plane_(plane_among(setup.system.motion.components)),
      sensor_position_(setup.system.sensor.position),
      buffers_(columns.step_datasets.size()),
      buffer_of_column_(columns.record.width) {
    for (std::size_t k = 0; k < buffers_.size(); ++k) buffer_of_column_[columns.step_datasets[k].field.first] = k;
}

std::span<const double> StepRows::rows_of(Field field) const {
    const Buffer& buffer = buffers_[buffer_of_column_[field.first]];
    return std::span(buffer.values).first(buffer.used);
}

void StepRows::clear() {
    count_ = 0;
    for (Buffer& buffer : buffers_) buffer.used = 0;
}

template <class Fill>
void StepRows::add(Field field, std::size_t count, Fill fill) {
    if (field.count == 0) return;
    auto& [values, used] = buffers_[buffer_of_column_[field.first]];
    if (used + count * field.count > values.size()) values.resize(std::max(used + count * field.count, 2 * used));
    double* const rows = &values[std::exchange(used, used + count * field.count)];
    fill(rows);
}

// Rows are short, so the loop over them is the inner one.
void StepRows::add_copies(Field field, std::size_t count, const double* rows, std::size_t stride) {
    add(field, count, [&, width = field.count](double* to) {
        if (rows == nullptr) {
            std::fill_n(to, count * width, NAN);
        } else if (width > count || width >= 8) {
            for (std::size_t k = 0; k < count; ++k) {
                for (std::size_t j = 0; j < width; ++j) to[k * width + j] = rows[k * stride + j];
            }
        } else {
            for (std::size_t j = 0; j < width; ++j) {
#pragma GCC unroll 4
                for (std::size_t k = 0; k < count; ++k) to[k * width + j] = rows[k * stride + j];
            }
        }
    });
}

void StepRows::add_estimate(const EstimateColumns& fields, std::size_t trajectory, Range steps, const double* means,
                            const double* deviations, const DenseMatrix& covariance, double* totals) {
    const std::size_t n = setup_.states(), stride = round_up(n, DenseMatrix::row_multiple);
    add_copies(fields.state, steps.count, means, stride);
    add_copies(fields.std, steps.count, means == nullptr ? nullptr : deviations, 0);
    add(fields.covariance, steps.count, [&](double* to) {
        for (std::size_t row = 0; row < steps.count * n; ++row, to += n)
            means == nullptr ? std::fill_n(to, n, NAN) : std::copy_n(covariance[row % n], n, to);
    });
    for (std::size_t k = 0; k < steps.count && setup_.data.truth && means != nullptr; ++k) {
        const double* truth = setup_.data.row(setup_.data.truth, trajectory, steps.first + k);
        double* const sums = totals + k * columns_.totals.width;
        for (std::size_t j = 0; j < n; ++j) {
            const double square = std::pow(means[k * stride + j] - truth[j], 2);
            if (!std::isfinite(square)) continue;
            sums[fields.square_errors.first + j] += square;
            ++sums[fields.error_counts.first + j];
        }
    }
}

void StepRows::add_data(std::size_t trajectory, Range steps) {
    const TrajectoryData& data = setup_.data;
    const auto copy = [&](const StepData& series, double* to) {
        if (!data.is_table()) {
            std::copy_n(data.row(series, trajectory, steps.first), steps.count * series.width, to);
            return;
        }
        for (std::size_t k = steps.first; k < steps.end(); ++k) {
            for (const double value : std::span(data.row(series, trajectory, k), series.width)) *to++ = value;
        }
    };
    add(columns_.truth, steps.count, [&](double* to) { copy(data.truth, to); });
    add(columns_.measurements, steps.count, [&](double* to) { copy(data.measurements, to); });
    add(columns_.measured_position, steps.count, [&](double* to) {
        copy(data.measurements, to);
        const Reals& position = setup_.system.sensor.position;
        if (std::ranges::all_of(position, [](const Real& axis) { return axis.is(0); })) return;
        for (const double offset : sensor_position_.rows(data.known({trajectory, 1}, steps))) *to++ += offset;
    });
}

// It is NaN where the covariance is singular.
void StepRows::add_nees(std::size_t trajectory, const SharedSteps& steps, double* totals) {
    const CovarianceStep& step = *steps.covariance;
    const Eigen::Index n = signed_index(setup_.states());
    const DenseMatrix root = step.filtered.is_root ? step.filtered.matrix : Factored(step.filtered.matrix).root;
    const Eigen::Map<const Eigen::ArrayXd> deviations(step.deviations.data(), n);
    std::vector<double> nees(steps.steps.count, NAN);
    if (steps.is_valid && (view_of(root).diagonal().array() > 100 * DBL_EPSILON * deviations).all()) {
        using Row = Eigen::Map<const Eigen::VectorXd>;
        for (std::size_t k = 0; k < nees.size(); ++k, totals += columns_.totals.width) {
            const Row mean(steps.means + k * root.stride(), n),
                truth(setup_.data.row(setup_.data.truth, trajectory, steps.steps.first + k), n);
            nees[k] = view_of(root).transpose().triangularView<Eigen::Lower>().solve(mean - truth).squaredNorm();
            if (!std::isfinite(nees[k])) continue;
            totals[columns_.nees_totals.first] += nees[k];
            ++totals[columns_.nees_totals.first + 1];
        }
    }
    add_copies(columns_.nees, nees.size(), nees.data(), 1);
}

void StepRows::add_filtered(std::size_t trajectory, const SharedSteps& steps, double* totals) {
    const CovarianceStep& step = *steps.covariance;
    const std::size_t count = steps.steps.count, m = setup_.system.sensor.size();
    const auto if_valid = [&](const double* rows) { return steps.is_valid ? rows : nullptr; };
    count_ += count;
    add_estimate(columns_.filtered, trajectory, steps.steps, if_valid(steps.means), step.deviations.data(),
                 setup_.store == Store::full ? step.filtered.whole(product_) : DenseMatrix(), totals);
    add_copies(columns_.innovation, count, if_valid(steps.innovations), round_up(m, DenseMatrix::row_multiple));
    const bool has_nis = steps.is_valid && !std::isnan(steps.degrees);
    add_copies(columns_.nis, count, has_nis ? steps.nis : nullptr, 1);
    for (std::size_t k = 0; k < count && has_nis; ++k) {
        double* const sums = totals + k * columns_.totals.width + columns_.nis_totals.first;
        sums[0] += steps.nis[k];
        sums[1] += 1;
        sums[2] += steps.degrees;
    }
    add(columns_.correlation, count, [&](double* to) {
        const double scale = steps.is_valid ? step.deviations[plane_[0]] * step.deviations[plane_[1]] : NAN;
        std::fill_n(to, count, scale == 0 ? 0 : step.filtered.entry(plane_[0], plane_[1]) / scale);
    });
    add_data(trajectory, steps.steps);
    if (setup_.data.truth) add_nees(trajectory, steps, totals);
}

void StepRows::add_smoothed(std::size_t trajectory, const LinearSmoother& smoother, double* totals) {
    if (smoother.stretches().empty())
        add_estimate(columns_.smoothed, trajectory, {0, setup_.data.length(trajectory)}, nullptr, nullptr, {}, totals);
    for (const auto& [steps, deviations, covariance] : smoother.stretches())
        add_estimate(columns_.smoothed, trajectory, steps, smoother.means()[steps.first], deviations.data(), covariance,
                     totals + steps.first * columns_.totals.width);
}

}  // namespace orrery::filter
