#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/base/precision.hpp"

/// The SIMD loops of joins between the windows of two series. `void` stands for the run's real type.
namespace orrery::series {

/// The arrays that the recurrence reads. Each may be read up to `margin` entries beyond either end.
struct WindowArrays {
    static constexpr std::ptrdiff_t margin = 512;

    const double* samples;
    const double* mean;  ///< Relative to the window's first sample.
    const void *df, *dg;
    const void* inverse_norm;          ///< NaN for a window that is excluded.
    const std::int32_t* next_restart;  ///< The first restart at or after each window.
};

/// The cells (i, i + diagonal + d) for d below `strip_width` and i from `first_row` to `end_row`.
struct Strip {
    const WindowArrays *rows, *columns;
    std::ptrdiff_t window, diagonal, first_row, end_row;
};

/// For consecutive windows, the highest correlation and the lowest index that has it. Indices are as wide as reals.
struct NearestArrays {
    void *correlation, *index;
    std::ptrdiff_t first;
};

/// Each `covariance` argument holds the `strip_width` products C(i, j) of the strip's first row.
struct SeriesKernels {
    std::size_t strip_width;

    void (*start_strip)(const Strip&, void* covariance);
    void (*update_nearest)(const Strip&, const void* covariance, const NearestArrays& rows,
                           const NearestArrays& columns);

    /// Writes each row's maximum of C/s_j to `maxima`, `stride` reals apart, and the products of `end_row` to `next`.
    void (*strip_maxima)(const Strip&, const void* covariance, void* next, void* maxima, std::size_t stride);

    /// Writes C/s_j of `end_row`, with −∞ for excluded columns.
    void (*strip_row)(const Strip&, const void* covariance, void* values);

    /// The maximum, and the index of its first occurrence. `count` is a multiple of 16.
    double (*greatest)(const void* values, std::size_t count);
    std::size_t (*index_of_maximum)(const void* values, std::size_t count);

    /// The mean of x − x₀, and the sum of squared deviations from that mean.
    void (*window_moments)(const double* x, std::size_t length, double& mean, double& squares);

    /// Σ ((x − x₀ − mean) · scale − the same of y)²
    double (*squared_difference)(const double* x, double x_mean, double x_scale, const double* y, double y_mean,
                                 double y_scale, std::size_t length);
};

/// The loops for this processor's instruction set.
const SeriesKernels& series_kernels(Precision precision);

}  // namespace orrery::series
